// shrink.c: makes a failing program minimal. The reference offers edits; the one that saves the
// most text is tried first, and any that keeps the failure is kept, until none does.
#include "tests/random/generator.h"
#include "tests/random/trial.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const SourceEdit *first;
    uint32_t count; // the edits of one group, in the order of the text
    int saving;
} Candidate;

typedef struct {
    TrialOptions options;
    Verdict *verdict;
    char *text; // edited in place and padded with spaces, so that the spans stay valid
    bool *is_edited;
} Shrinker;

static int by_group_and_place(const void *left, const void *right) {
    const SourceEdit *a = left, *b = right;
    if (a->group != b->group)
        return (uintptr_t)a->group < (uintptr_t)b->group ? -1 : 1;
    return a->span.start != b->span.start ? (int)(a->span.start - b->span.start)
                                          : strcmp(a->replacement, b->replacement);
}

static int by_saving(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    return a->saving != b->saving ? b->saving - a->saving
                                  : (int)(b->first->span.start - a->first->span.start);
}

static int saving_of(const SourceEdit *edit) {
    return (int)(edit->span.end - edit->span.start) - (int)strlen(edit->replacement);
}

static Candidate *list_candidates(Arena *arena, const char *text, uint32_t step_limit,
                                  uint32_t *count) {
    Prediction prediction = reference_predict(arena, text, step_limit);
    uint32_t edit_count;
    SourceEdit *edits = reference_edits(&prediction, &edit_count);
    qsort(edits, edit_count, sizeof *edits, by_group_and_place);
    Candidate *candidates = ARENA_ARRAY(arena, Candidate, edit_count);
    *count = 0;
    for (uint32_t i = 0; i < edit_count; i++) {
        if (!i || !edits[i].group || edits[i].group != edits[i - 1].group)
            candidates[(*count)++].first = &edits[i];
        candidates[*count - 1].count++;
        candidates[*count - 1].saving += saving_of(&edits[i]);
    }
    qsort(candidates, *count, sizeof *candidates, by_saving);
    return candidates;
}

static bool fails_alike(Shrinker *s, const char *text) {
    Verdict verdict = trial_run_isolated(text, &s->options);
    if (verdict.kind != s->verdict->kind || strcmp(verdict.cause, s->verdict->cause) != 0)
        return false;
    *s->verdict = verdict;
    return true;
}

static bool try_candidate(Shrinker *s, Arena *arena, const Candidate *candidate) {
    size_t size = strlen(s->text);
    char *text = arena_string(arena, s->text, size);
    const SourceEdit *end = candidate->first + candidate->count;
    for (const SourceEdit *edit = candidate->first; edit < end; edit++) {
        size_t length = edit->span.end - edit->span.start;
        if (saving_of(edit) <= 0 || memchr(&s->is_edited[edit->span.start], true, length))
            return false;
        memset(text + edit->span.start, ' ', length);
        memcpy(text + edit->span.start, edit->replacement, length - saving_of(edit));
    }
    if (!fails_alike(s, text))
        return false;
    memcpy(s->text, text, size);
    for (const SourceEdit *edit = candidate->first; edit < end; edit++)
        memset(&s->is_edited[edit->span.start], true, edit->span.end - edit->span.start);
    return true;
}

// Removes the padding that the edits have left.
static void squeeze(Shrinker *s) {
    char *to = s->text;
    for (size_t i = 0; s->text[i]; i++) {
        char next = s->text[i + 1];
        bool is_needless =
            next == ' ' || strchr(")];,\n", next) || to == s->text || strchr("([ ", to[-1]);
        if (s->text[i] != ' ' || !s->is_edited[i] || !is_needless)
            *to++ = s->text[i];
    }
    *to = '\0';
}

static bool shrink_once(Shrinker *s) {
    Arena arena = {0};
    uint32_t count;
    s->is_edited = ARENA_ARRAY(&arena, bool, strlen(s->text));
    const Candidate *candidates = list_candidates(
        &arena, arena_string(&arena, s->text, strlen(s->text)), s->options.step_limit, &count);
    bool has_shrunk = false;
    for (uint32_t i = 0; i < count; i++) {
        ArenaMark mark = arena_mark(&arena);
        has_shrunk |= try_candidate(s, &arena, &candidates[i]);
        arena_release(&arena, mark);
    }
    squeeze(s);
    arena_free(&arena);
    return has_shrunk;
}

const char *trial_shrink(Arena *arena, const char *source, TrialOptions options, Verdict *verdict) {
    options.skipped_builds = ~(1U << verdict->build);
    Shrinker shrinker = {options, verdict, .text = arena_string(arena, source, strlen(source))};
    while (shrink_once(&shrinker))
        ;
    const char *tidy = random_lay_out(arena, shrinker.text);
    return fails_alike(&shrinker, tidy) ? tidy : shrinker.text;
}
