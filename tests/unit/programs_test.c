// programs_test.c: builds and runs every program in tests/programs, and checks the expectations
// in its comments. tests/README.md gives their format. An argument picks programs by path.
#include "tests/harness/builds.h"
#include "tests/random/trial.h"

#include <cmocka.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_BOOT_FRAMES = 3000, MAX_REFERENCE_STEPS = 10000000 };

typedef enum {
    NOTE_ERROR,
    NOTE_WARNING,
    NOTE_EXPECT,
    NOTE_INPUT,
    NOTE_OPTION,
    NOTE_COMPARE
} NoteKind;
static const char *const NOTE_WORDS[] = {"error", "warning", "expect",
                                         "input", "option",  "compare"};
static const char *const BUTTONS[] = {"a", "b", "select", "start", "up", "down", "left", "right"};

typedef struct {
    NoteKind kind;
    const char *file, *text;
    uint32_t line, frame;
} Note;

typedef VECTOR(InputFile) Files;

typedef struct {
    Arena arena;
    const char *folder, *entry;
    const Files *tree; // all of tests/programs
    VECTOR(Note) notes;
    Text faults;
    const char *mode;
} Case;

static void fault(Case *test, const char *file, uint32_t line, const char *what) {
    text_printf(&test->faults, "%s%s:%u: %s: %s\n", test->folder, file, line, test->mode, what);
}

static bool is_source(const InputFile *file) {
    const char *dot = strrchr(file->name, '.');
    return dot && !strcmp(dot, ".nsp");
}

// `text` follows "// " and ends with its line.
static void read_note(Case *test, const char *file, uint32_t line, char *text) {
    char *colon = strchr(text, ':');
    for (NoteKind kind = 0; colon && kind < COUNT_OF(NOTE_WORDS); kind++) {
        size_t length = strlen(NOTE_WORDS[kind]);
        if (strncmp(text, NOTE_WORDS[kind], length) != 0)
            continue;
        char *rest = text + length;
        uint32_t frame = 1;
        if (!strncmp(rest, " at frame ", 10))
            frame = strtoul(rest + 10, &rest, 10);
        if (rest != colon)
            continue;
        const char *separators = kind <= NOTE_WARNING ? ", " : ";";
        for (char *item = strtok_r(colon + 1, separators, &rest); item;
             item = strtok_r(NULL, separators, &rest))
            VECTOR_PUSH(&test->arena, test->notes,
                        ((Note){kind, file, item + strspn(item, " "), line, frame}));
        return;
    }
}

static void read_notes(Case *test, const InputFile *file) {
    uint32_t line = 1;
    for (const char *at = (const char *)file->content.data; *at; at++) {
        line += *at == '\n';
        if (strncmp(at, "// ", 3) != 0)
            continue;
        char *text = arena_string(&test->arena, at + 3, strcspn(at + 3, "\r\n"));
        char *next = strstr(text, " // ");
        if (next)
            *next = '\0';
        read_note(test, file->name, line, text);
    }
}

static void add_name(Case *test, Names *names, const char *name) {
    const char **items = ARENA_ARRAY(&test->arena, const char *, names->count + 1);
    for (size_t i = 0; i < names->count; i++)
        items[i] = names->items[i];
    items[names->count] = name;
    *names = (Names){items, names->count + 1};
}

static void apply_option(Case *test, const Note *note, CompileOptions *options) {
    const struct {
        const char *flag, **value;
        Names *list;
    } flags[] = {
        {"--chr ", &options->chr, NULL},
        {"--nametable ", &options->nametable, NULL},
        {"--nametable-tiles ", &options->nametable_tiles, NULL},
        {"--nametable-attributes ", &options->nametable_attributes, NULL},
        {"--collision-map ", &options->collision_map, NULL},
        {"--mirroring ", &options->mirroring, NULL},
        {"--metasprite ", NULL, &options->metasprites},
        {"--disable ", NULL, &options->disable},
    };
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        size_t length = strlen(flags[i].flag);
        if (strncmp(note->text, flags[i].flag, length) != 0)
            continue;
        if (flags[i].list)
            add_name(test, flags[i].list, note->text + length);
        else
            *flags[i].value = note->text + length;
        return;
    }
    fault(test, note->file, note->line, "unknown option");
}

static CompileRequest gather(Case *test) {
    Files files = {0};
    size_t prefix = strlen(test->folder);
    for (uint32_t i = 0; i < test->tree->count; i++) {
        InputFile file = test->tree->items[i];
        if (strncmp(file.name, test->folder, prefix) != 0)
            continue;
        file.name += prefix;
        VECTOR_PUSH(&test->arena, files, file);
        bool is_unit_beside = is_source(&file) && !strchr(file.name, '/') &&
                              !compiler_references(&test->arena, &file).is_program;
        if (is_unit_beside || !strcmp(file.name, test->entry))
            read_notes(test, &file);
    }
    CompileRequest request = {
        .entry = test->entry, .files = files.items, .file_count = files.count};
    for (uint32_t i = 0; i < test->notes.count; i++)
        if (test->notes.items[i].kind == NOTE_OPTION)
            apply_option(test, &test->notes.items[i], &request.options);
    return request;
}

static bool announces(const Note *note, const Diagnostic *diagnostic) {
    return note->kind == (diagnostic->is_error ? NOTE_ERROR : NOTE_WARNING) &&
           note->line == diagnostic->line && !strcmp(note->file, diagnostic->file) &&
           !strcmp(note->text, diagnostic->code);
}

static void check_diagnostics(Case *test, const CompileResult *result) {
    bool *is_met = ARENA_ARRAY(&test->arena, bool, test->notes.count);
    for (uint32_t i = 0; i < result->diagnostics.count; i++) {
        const Diagnostic *seen = &result->diagnostics.items[i];
        uint32_t n = 0;
        while (n < test->notes.count && (is_met[n] || !announces(&test->notes.items[n], seen)))
            n++;
        if (n < test->notes.count)
            is_met[n] = true;
        else if (seen->is_error)
            fault(test, seen->file, seen->line,
                  text_format(&test->arena, "unexpected %s: %s", seen->code, seen->message));
    }
    for (uint32_t n = 0; n < test->notes.count; n++) {
        const Note *note = &test->notes.items[n];
        if (note->kind <= NOTE_WARNING && !is_met[n])
            fault(test, note->file, note->line, text_format(&test->arena, "no %s", note->text));
    }
    if (result->ok == (harness_first_error(result) != NULL))
        fault(test, test->entry, 1, "the build's outcome and its errors disagree");
}

// Moves past one value and the spaces after it. False if there is none.
static bool read_value(const char **at, long *value) {
    const char *start = *at + strspn(*at, " ");
    char *end = (char *)start;
    if (!strncmp(start, "true", 4) || !strncmp(start, "false", 5)) {
        *value = *start == 't';
        end += *value ? 4 : 5;
    } else {
        *value = *start == '$' ? strtol(start + 1, &end, 16) : strtol(start, &end, 10);
    }
    *at = end + strspn(end, " ");
    return end > start;
}

// Returns what is wrong, or NULL.
static const char *compare(Case *test, const char *text, const CompileResult *result,
                           const Emulator *emulator) {
    size_t length = strcspn(text, " [=");
    const char *name = arena_string(&test->arena, text, length), *at = text + length;
    const ResultSymbol *symbol = harness_symbol(result, name);
    if (!symbol)
        return text_format(&test->arena, "the result has no symbol %s", name);
    long offset = 0, wanted;
    bool is_indexed = *at == '[';
    at += is_indexed;
    if (is_indexed && !read_value(&at, &offset))
        return "expected an offset";
    at += strspn(at, "] =");
    bool is_list = *at == '(' || *at == '[';
    at += is_list;
    long size = is_list || is_indexed ? 1 : symbol->size;
    do {
        if (!read_value(&at, &wanted) || size > 2 || offset < 0 || offset + size > symbol->size)
            return "expected a value, or a list that fits the variable";
        long seen = emulator_peek(emulator, symbol->address + offset), range = 1L << 8 * size;
        seen += size == 2 ? emulator_peek(emulator, symbol->address + 1) << 8 : 0;
        if (seen != (wanted < 0 && wanted >= -range / 2 ? wanted + range : wanted))
            return text_format(&test->arena, "%s holds %ld ($%lX) at offset %ld, not %ld", name,
                               seen, seen, offset, wanted);
        offset++;
        at += strspn(at, ")] ");
    } while (is_list && *at == ',' && at++);
    return *at ? "text after the value" : NULL;
}

static void hold_buttons(Case *test, const Note *note, Emulator *emulator) {
    uint8_t held = 0;
    char *rest = arena_string(&test->arena, note->text, strlen(note->text));
    for (const char *name; (name = strsep(&rest, "+"));) {
        size_t bit = 0;
        while (bit < COUNT_OF(BUTTONS) && strcmp(name, BUTTONS[bit]) != 0)
            bit++;
        if (bit < COUNT_OF(BUTTONS))
            held |= 1 << bit;
        else if (strcmp(name, "none") != 0)
            fault(test, note->file, note->line, "unknown button");
    }
    emulator->console.pads.held[0] = held;
}

static void notice_bad_opcode(void *context, const Event *event) {
    if (event->kind == EVENT_UNOFFICIAL_OPCODE)
        *(bool *)context = true;
}

static void run(Case *test, const CompileResult *result) {
    Emulator *emulator = harness_power_on(result);
    bool ran_bad_opcode = false;
    emulator->observer = notice_bad_opcode;
    emulator->context = &ran_bad_opcode;
    bool has_more = emulator_boot(emulator, MAX_BOOT_FRAMES);
    if (!has_more)
        fault(test, test->entry, 1, "the program never turns the NMI on");
    for (uint32_t frame = 0; has_more; frame++) {
        has_more = false;
        for (uint32_t i = 0; i < test->notes.count; i++) {
            const Note *note = &test->notes.items[i];
            const char *wrong = NULL;
            has_more |= note->frame > frame;
            if (note->kind == NOTE_INPUT && note->frame == frame)
                hold_buttons(test, note, emulator);
            if (note->kind == NOTE_EXPECT && note->frame == frame)
                wrong = compare(test, note->text, result, emulator);
            if (wrong)
                fault(test, note->file, note->line, wrong);
        }
        emulator_run_frames(emulator, 1);
    }
    if (ran_bad_opcode)
        fault(test, test->entry, 1, "an unofficial opcode ran");
    emulator_close(emulator);
}

static void compare_with_reference(Case *test, const Note *note) {
    Bytes source = harness_read_file(&test->arena,
                                     text_format(&test->arena, "%s%s", test->folder, note->file));
    Verdict verdict =
        trial_run((const char *)source.data, &(TrialOptions){.step_limit = MAX_REFERENCE_STEPS});
    if (verdict.kind != VERDICT_AGREES)
        fault(test, note->file, note->line, trial_describe(&test->arena, &verdict));
}

static void check_case(void **state) {
    Case *test = *state;
    test->faults.arena = &test->arena;
    test->mode = "as written";
    CompileRequest request = gather(test);
    if (!test->notes.count)
        fault(test, test->entry, 1, "the program expects nothing");
    for (uint32_t i = 0; i < test->notes.count; i++)
        if (test->notes.items[i].kind == NOTE_COMPARE)
            compare_with_reference(test, &test->notes.items[i]);
    for (int unoptimized = 0; unoptimized <= 1; unoptimized++) {
        test->mode = unoptimized ? "at -O0" : "by default";
        request.options.unoptimized = unoptimized;
        CompileResult result = compiler_build(&test->arena, &request);
        check_diagnostics(test, &result);
        if (result.ok)
            run(test, &result);
    }
    bool passed = !test->faults.size;
    fputs(text_string(&test->faults), stderr);
    arena_free(&test->arena);
    assert_true(passed);
}

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static Files read_tree(Arena *arena) {
    Files files = {0};
    FTS *tree = fts_open((char *[]){"tests/programs", NULL}, FTS_LOGICAL, by_name);
    for (const FTSENT *entry; tree && (entry = fts_read(tree));)
        if (entry->fts_info == FTS_F)
            VECTOR_PUSH(arena, files,
                        ((InputFile){arena_string(arena, entry->fts_path, entry->fts_pathlen),
                                     .content = harness_read_file(arena, entry->fts_path)}));
    if (tree)
        fts_close(tree);
    return files;
}

int main(int argc, char **argv) {
    Arena arena = {0};
    Files tree = read_tree(&arena);
    VECTOR(struct CMUnitTest) tests = {0};
    for (uint32_t i = 0; i < tree.count; i++) {
        const InputFile *file = &tree.items[i];
        if (!is_source(file) || (argc > 1 && !strstr(file->name, argv[1])) ||
            !compiler_references(&arena, file).is_program)
            continue;
        Case *test = ARENA_NEW(&arena, Case);
        test->tree = &tree;
        test->entry = strrchr(file->name, '/') + 1;
        test->folder = arena_string(&arena, file->name, test->entry - file->name);
        VECTOR_PUSH(&arena, tests, ((struct CMUnitTest){file->name, check_case, NULL, NULL, test}));
    }
    int failed = _cmocka_run_group_tests("programs", tests.items, tests.count, NULL, NULL);
    arena_free(&arena);
    return failed || !tests.count;
}
