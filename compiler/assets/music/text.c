// text.c: FamiTracker's text export as a whole: where its songs are, and the settings, instruments
// and grooves that they share. Only what the chosen song needs is read, so nothing else has to be
// valid.
#include "compiler/assets/music/words.h"

#include "compiler/base/plaintext.h"

#include <string.h>

enum { DEFAULT_SPLIT = 32, LARGEST_NUMBER = 999999 };

static bool read_values(Track *t, Line *line, int32_t low, int32_t high, Macro *macro) {
    if (!line_colon(t, line))
        return false;
    for (macro->count = 0; !line_is_empty(*line); macro->count++) {
        if (macro->count == TRACKER_LIMIT)
            return line_refuse(t, line, word_take(line), "the end of at most 256 values");
        if (!line_decimal(t, line, low, high, &macro->values[macro->count]))
            return false;
    }
    return true;
}

bool track_instrument(Track *track, uint32_t index, Macro macros[MACRO_TYPES]) {
    Line line = track->instruments[index];
    for (uint32_t type = 0; type < MACRO_TYPES; type++) {
        Macro *macro = &macros[type];
        int32_t number = ABSENT;
        macro->count = 0;
        if (line.number && !line_decimal(track, &line, ABSENT, TRACKER_LIMIT - 1, &number))
            return false;
        if (number == ABSENT || !track->macros[type][number].number)
            continue;
        Line own = track->macros[type][number];
        if (!line_decimal(track, &own, ABSENT, TRACKER_LIMIT, &macro->loop) ||
            !line_decimal(track, &own, ABSENT, TRACKER_LIMIT, &macro->release) ||
            !line_decimal(track, &own, 0, UINT8_MAX, &macro->setting) ||
            !read_values(track, &own, INT8_MIN, UINT8_MAX, macro))
            return false;
    }
    return true;
}

bool track_groove(Track *track, uint32_t index, Macro *groove) {
    Line line = track->grooves[index];
    int32_t count;
    groove->count = 0;
    return !line.number || (line_decimal(track, &line, 0, TRACKER_LIMIT, &count) &&
                            read_values(track, &line, 1, UINT8_MAX, groove));
}

// From the first quote to the last, since FamiStudio does not double those between.
static const char *read_name(Arena *arena, Line line) {
    const char *at = memchr(line.at, '"', (size_t)(line.end - line.at)), *end = line.end - 1;
    if (!at)
        return "";
    while (*end != '"')
        end--;
    char *name = arena_zeroed(arena, (size_t)(end - at) + 1), *out = name;
    for (at++; at < end; at += at[0] == '"' && at[1] == '"' ? 2 : 1)
        *out++ = *at;
    return name;
}

// Files `line` under the number that it starts with.
static bool keep_line(Track *t, Line line, Line *lines) {
    int32_t index;
    if (!line_decimal(t, &line, 0, TRACKER_LIMIT - 1, &index))
        return false;
    lines[index] = line;
    return true;
}

static bool read_setting(Track *t, Word command, Line line) {
    static const struct {
        const char *command, *loss;
        int32_t usual, also;
        uint32_t skipped; // numbers before those that count
    } settings[] = {
        {"MACHINE", "PAL timing (MACHINE 1)", 0, 0, 0},
        {"FRAMERATE", "a FRAMERATE other than 60", 0, 60, 0},
        {"VIBRATO", "the old vibrato (VIBRATO 0)", 1, 1, 0},
        {"TUNING", "TUNING", 0, 0, 0},
        {"DETUNE", "DETUNE", 0, 0, 3},
        {"LINEARPITCH", "LINEARPITCH", 0, 0, 0},
    };
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        for (uint32_t at = 0; word_is(command, settings[i].command) && !line_is_empty(line); at++) {
            int32_t value;
            if (!line_decimal(t, &line, -LARGEST_NUMBER, LARGEST_NUMBER, &value))
                return false;
            if (at >= settings[i].skipped && value != settings[i].usual &&
                value != settings[i].also)
                track_lose(t, settings[i].loss, (PlayedRow){0}, WHOLE_SONG);
        }
    }
    return true;
}

typedef VECTOR(int32_t) Grooved; // songs, from 1

static bool read_grooved(Track *t, Line line, Grooved *grooved) {
    if (!line_colon(t, &line))
        return false;
    for (int32_t song; !line_is_empty(line);) {
        if (!line_decimal(t, &line, 1, LARGEST_NUMBER, &song))
            return false;
        VECTOR_PUSH(t->c->scratch, *grooved, song);
    }
    return true;
}

static bool read_shared(Track *t, Word command, Line line, Grooved *grooved) {
    int32_t type;
    if (word_is(command, "MACRO"))
        return line_decimal(t, &line, 0, MACRO_TYPES - 1, &type) &&
               keep_line(t, line, t->macros[type]);
    if (word_is(command, "INST2A03"))
        return keep_line(t, line, t->instruments);
    if (word_is(command, "GROOVE"))
        return keep_line(t, line, t->grooves);
    if (word_is(command, "USEGROOVE"))
        return read_grooved(t, line, grooved);
    if (word_is(command, "SPLIT"))
        return line_decimal(t, &line, 0, TRACKER_LIMIT, &t->split);
    return read_setting(t, command, line);
}

static bool starts_with(Line file, const char *text) {
    return (size_t)(file.end - file.at) >= strlen(text) && !memcmp(file.at, text, strlen(text));
}

static bool is_no_other_kind(Track *t, Line file) {
    static const char famitracker[] =
        "in the tracker, choose File > Export text, and name that file";
    static const char famistudio[] =
        "in FamiStudio, export as FamiTracker Text, and name that file";
    static const struct {
        const char *start, *fault, *hint;
    } kinds[] = {
        {"FamiTracker Module", "it is a FamiTracker module, not its text export", famitracker},
        {"Dn-FamiTracker Module", "it is a Dn-FamiTracker module, not its text export",
         famitracker},
        {"FMS!", "it is a FamiStudio project, not a FamiTracker text export", famistudio},
        {"Project Version=", "it is FamiStudio's own text, not FamiTracker's", famistudio},
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (starts_with(file, kinds[i].start))
            return conversion_fail(t->c, E_ASSET_FORMAT, kinds[i].hint, "%s", kinds[i].fault);
    return true;
}

// A file's songs, and the stretches of it that all of them share.
typedef struct {
    Line file;
    VECTOR(const char *) names;
    VECTOR(Line) starts, stretches;
} Outline;

static bool belongs_to_song(Word command) {
    return word_is(command, "ROW") || word_is(command, "PATTERN") || word_is(command, "ORDER") ||
           word_is(command, "COLUMNS") || word_is(command, "TRACK");
}

// It is made once for all songs of a file, so that each reads only its own rows.
static const Outline *outline_of(Conversion *c) {
    void **notes = conversion_notes(c);
    if (*notes)
        return *notes;
    Arena *arena = c->build->arena;
    Outline *outline = *notes = ARENA_NEW(arena, Outline);
    Bytes content = plaintext_decode(arena, c->name->file->content);
    const char *text = content.size ? (const char *)content.data : "";
    Line file = outline->file = (Line){text, text + content.size, 0}, line;
    bool is_shared = false;
    for (Line before = file; line_take(&file, &line); before = file) {
        Word command = word_take(&line);
        bool was_shared = is_shared;
        is_shared = command.size ? !belongs_to_song(command) : was_shared;
        if (is_shared && !was_shared)
            VECTOR_PUSH(arena, outline->stretches, before);
        if (is_shared) {
            outline->stretches.items[outline->stretches.count - 1].end = file.at;
        } else if (word_is(command, "TRACK")) {
            VECTOR_PUSH(arena, outline->names, read_name(arena, line));
            VECTOR_PUSH(arena, outline->starts, before);
        }
    }
    return outline;
}

static bool read_stretches(Track *t, const Outline *outline, Grooved *grooved) {
    for (uint32_t i = 0; i < outline->stretches.count; i++) {
        for (Line rest = outline->stretches.items[i], line; line_take(&rest, &line);) {
            Word command = word_take(&line);
            if (!read_shared(t, command, line, grooved))
                return false;
        }
    }
    return true;
}

bool track_read(Track *track) {
    Conversion *c = track->c;
    const Outline *outline = outline_of(c);
    Grooved grooved = {0};
    track->split = DEFAULT_SPLIT;
    if (!is_no_other_kind(track, outline->file) || !read_stretches(track, outline, &grooved))
        return false;
    const char *const *names = outline->names.items;
    uint32_t count = outline->names.count;
    if (!count)
        return conversion_fail(c, E_ASSET_FORMAT, "export the song as FamiTracker text",
                               "it has no TRACK, so it is cut short or no FamiTracker text export");
    uint32_t chosen = asset_choose(c->scratch, c->name->selector, names, count);
    if (chosen == count)
        return conversion_refuse_part(c, "song", names, count);
    track->name = names[chosen];
    for (uint32_t i = 0; i < grooved.count; i++)
        track->starts_in_groove |= (uint32_t)grooved.items[i] == chosen + 1;
    return track_read_song(track, outline->starts.items[chosen]);
}
