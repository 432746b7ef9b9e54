// text.c: reads FamiTracker's text export. One pass finds the songs and what they share, and a
// second reads the chosen song, so that nothing else has to be valid.
#include "compiler/assets/music/tracker.h"

#include "compiler/base/plaintext.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_SPLIT = 32, LONGEST_NUMBER = 6, LARGEST_NUMBER = 999999, LONGEST_QUOTE = 20 };

typedef struct {
    const char *at;
    size_t size;
} Word;

// Takes a line from the rest of the file.
static bool next_line(Line *file, Line *line) {
    Bytes rest = {(const uint8_t *)file->at, (size_t)(file->end - file->at)};
    if (!rest.size)
        return false;
    Bytes taken = plaintext_take_line(&rest);
    *line = (Line){(const char *)taken.data, (const char *)taken.data + taken.size, ++file->number};
    file->at = (const char *)rest.data;
    return true;
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

// A colon is a word of its own. At the end of the line, the word is empty.
static Word next_word(Line *line) {
    const char *at = line->at, *end = line->end;
    while (at < end && is_blank(*at))
        at++;
    const char *start = at;
    if (at < end && *at++ != ':')
        while (at < end && !is_blank(*at) && *at != ':')
            at++;
    line->at = at;
    return (Word){start, (size_t)(at - start)};
}

static inline bool is(Word word, const char *text) {
    return word.size == strlen(text) && (*word.at | 0x20) == (*text | 0x20) &&
           (memcmp(word.at, text, word.size) == 0 || strncasecmp(word.at, text, word.size) == 0);
}

static bool is_at_end(Line line) {
    return !next_word(&line).size;
}

static bool to_number(Word word, int base, int32_t *value) {
    bool is_negative = base == 10 && word.size && *word.at == '-';
    *value = 0;
    if (word.size == is_negative || word.size > LONGEST_NUMBER)
        return false;
    for (size_t i = is_negative; i < word.size; i++) {
        int c = (uint8_t)word.at[i];
        if (!(base == 10 ? isdigit(c) : isxdigit(c)))
            return false;
        *value = *value * base + (isdigit(c) ? c - '0' : toupper(c) - 'A' + 10);
    }
    *value = is_negative ? -*value : *value;
    return true;
}

static bool refuse(Track *t, const Line *line, Word found, const char *wanted) {
    const char *hint = "export the file again from the tracker, or correct that line";
    if (!found.size)
        return conversion_fail(t->c, E_ASSET_FORMAT, hint, "line %u ends where %s should be",
                               line->number, wanted);
    return conversion_fail(
        t->c, E_ASSET_FORMAT, hint, "line %u has `%.*s` where %s should be", line->number,
        found.size < LONGEST_QUOTE ? (int)found.size : LONGEST_QUOTE, found.at, wanted);
}

static bool decimal(Track *t, Line *line, int32_t low, int32_t high, int32_t *value) {
    Word word = next_word(line);
    return (to_number(word, 10, value) && *value >= low && *value <= high) ||
           refuse(t, line, word, text_format(t->c->scratch, "a number from %d to %d", low, high));
}

static bool hex_byte(Track *t, Line *line, int32_t *value) {
    Word word = next_word(line);
    return (to_number(word, 16, value) && *value < TRACKER_LIMIT) ||
           refuse(t, line, word, "a number from 00 to FF");
}

static bool colon(Track *t, Line *line) {
    Word word = next_word(line);
    return is(word, ":") || refuse(t, line, word, "a colon");
}

static bool read_values(Track *t, Line *line, int32_t low, int32_t high, Macro *macro) {
    if (!colon(t, line))
        return false;
    for (macro->count = 0; !is_at_end(*line); macro->count++) {
        if (macro->count == TRACKER_LIMIT)
            return refuse(t, line, next_word(line), "the end of at most 256 values");
        if (!decimal(t, line, low, high, &macro->values[macro->count]))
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
        if (line.number && !decimal(track, &line, ABSENT, TRACKER_LIMIT - 1, &number))
            return false;
        if (number == ABSENT || !track->macros[type][number].number)
            continue;
        Line own = track->macros[type][number];
        if (!decimal(track, &own, ABSENT, TRACKER_LIMIT, &macro->loop) ||
            !decimal(track, &own, ABSENT, TRACKER_LIMIT, &macro->release) ||
            !decimal(track, &own, 0, UINT8_MAX, &macro->setting) ||
            !read_values(track, &own, INT8_MIN, UINT8_MAX, macro))
            return false;
    }
    return true;
}

bool track_groove(Track *track, uint32_t index, Macro *groove) {
    Line line = track->grooves[index];
    int32_t count;
    groove->count = 0;
    return !line.number || (decimal(track, &line, 0, TRACKER_LIMIT, &count) &&
                            read_values(track, &line, 1, UINT8_MAX, groove));
}

static bool is_dots(Word word) {
    size_t count = 0;
    while (count < word.size && word.at[count] == '.')
        count++;
    return count && count == word.size;
}

static bool to_note(Word word, uint32_t channel, int32_t *note) {
    static const int8_t semitones[] = {9, 11, 0, 2, 4, 5, 7}; // A to G
    *note = is(word, "---") ? CODE_CUT : is(word, "===") ? CODE_RELEASE : ABSENT;
    if (*note != ABSENT || is_dots(word))
        return true;
    if (word.size != 3)
        return false;
    int letter = toupper((uint8_t)word.at[0]), sign = (uint8_t)word.at[1];
    if (letter == '^') {
        *note = NOTE_ECHO;
        return true;
    }
    if (word.at[2] == '#') {
        if (channel < NOISE || sign != '-' || !to_number((Word){word.at, 1}, 16, note))
            return false;
    } else {
        if (letter < 'A' || letter > 'G' || (sign != '-' && sign != '#') ||
            !isdigit((uint8_t)word.at[2]))
            return false;
        *note = 12 * (word.at[2] - '0') + semitones[letter - 'A'] + (sign == '#');
    }
    if (channel >= NOISE)
        *note = NOISE_OCTAVE + *note % 16;
    return *note < NOTE_COUNT;
}

static bool read_field(Track *t, Line *line, size_t digits, const char *wanted, int32_t *value) {
    Word word = next_word(line);
    *value = digits == 2 && is(word, "&&") ? INSTRUMENT_HELD : ABSENT;
    return *value != ABSENT || is_dots(word) ||
           (word.size == digits && to_number(word, 16, value)) || refuse(t, line, word, wanted);
}

// Also takes the colon that follows it.
static bool read_cell(Track *t, Line *line, uint32_t channel, Cell *cell) {
    int32_t note, instrument, volume, value;
    Word word = next_word(line);
    if (!to_note(word, channel, &note))
        return refuse(t, line, word, "a note from C-0 to B-7");
    if (!read_field(t, line, 2, "an instrument", &instrument) ||
        !read_field(t, line, 1, "a volume", &volume))
        return false;
    *cell = (Cell){(int16_t)note, (int16_t)instrument, .volume = (int8_t)volume};
    while ((word = next_word(line)).size && !is(word, ":")) {
        if (is_dots(word))
            continue;
        if (cell->effect_count == MOST_CELL_EFFECTS)
            return refuse(t, line, word, "the end of a cell of at most 10 effects");
        if (word.size != 3 || !isgraph((uint8_t)*word.at) ||
            !to_number((Word){word.at + 1, 2}, 16, &value))
            return refuse(t, line, word, "an effect such as `4A2`");
        cell->effects[cell->effect_count++] =
            (Effect){(char)toupper((uint8_t)*word.at), (uint8_t)value};
    }
    return true;
}

static bool read_row(Track *t, Line *line, Row *pattern, bool ends_file) {
    int32_t number;
    if (!hex_byte(t, line, &number) || !colon(t, line))
        return false;
    if (number >= t->row_count)
        return true;
    Row *row = &pattern[number];
    for (row->count = 0; !is_at_end(*line);) {
        Cell cell;
        if (row->count == MOST_TRACKER_CHANNELS)
            return refuse(t, line, next_word(line), "the end of at most 32 channels");
        if (!read_cell(t, line, row->count, &cell))
            return false;
        VECTOR_PUSH(t->c->scratch, *row, cell);
    }
    return !ends_file || row->count >= t->channel_count ||
           refuse(t, line, (Word){0}, "the next channel's cell");
}

static bool read_order(Track *t, Line *line) {
    int32_t position, pattern;
    if (!hex_byte(t, line, &position) || !colon(t, line))
        return false;
    uint32_t channel = 0;
    for (; channel < SONG_CHANNELS || !is_at_end(*line); channel++) {
        if (channel == MOST_TRACKER_CHANNELS)
            return refuse(t, line, next_word(line), "the end of at most 32 channels");
        if (!hex_byte(t, line, &pattern))
            return false;
        t->positions[position].patterns[channel] = (uint8_t)pattern;
    }
    if (channel > t->channel_count)
        t->channel_count = channel;
    if ((uint32_t)position >= t->position_count)
        t->position_count = (uint32_t)position + 1;
    return true;
}

// `file` starts at the song's TRACK.
static bool read_song(Track *t, Line file) {
    Line line = {0};
    next_line(&file, &line);
    next_word(&line);
    if (!decimal(t, &line, 1, TRACKER_LIMIT, &t->row_count) ||
        !decimal(t, &line, !t->starts_in_groove, UINT8_MAX, &t->speed) ||
        !decimal(t, &line, 0, UINT8_MAX, &t->tempo))
        return false;
    int32_t pattern = ABSENT;
    for (bool is_sound = true; is_sound;) {
        if (!next_line(&file, &line))
            return true;
        Word command = next_word(&line);
        if (is(command, "ROW")) {
            is_sound = pattern == ABSENT
                           ? refuse(t, &line, command, "PATTERN")
                           : read_row(t, &line, t->patterns[pattern], file.at == file.end);
        } else if (is(command, "ORDER")) {
            is_sound = read_order(t, &line);
        } else if (is(command, "PATTERN")) {
            is_sound = hex_byte(t, &line, &pattern);
            if (is_sound && !t->patterns[pattern])
                t->patterns[pattern] = ARENA_ARRAY(t->c->scratch, Row, (size_t)t->row_count);
        } else if (is(command, "TRACK")) {
            return true;
        }
    }
    return false;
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
    if (!decimal(t, &line, 0, TRACKER_LIMIT - 1, &index))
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
        for (uint32_t at = 0; is(command, settings[i].command) && !is_at_end(line); at++) {
            int32_t value;
            if (!decimal(t, &line, -LARGEST_NUMBER, LARGEST_NUMBER, &value))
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
    if (!colon(t, &line))
        return false;
    for (int32_t song; !is_at_end(line);) {
        if (!decimal(t, &line, 1, LARGEST_NUMBER, &song))
            return false;
        VECTOR_PUSH(t->c->scratch, *grooved, song);
    }
    return true;
}

static bool read_shared(Track *t, Word command, Line line, Grooved *grooved) {
    int32_t type;
    if (is(command, "MACRO"))
        return decimal(t, &line, 0, MACRO_TYPES - 1, &type) && keep_line(t, line, t->macros[type]);
    if (is(command, "INST2A03"))
        return keep_line(t, line, t->instruments);
    if (is(command, "GROOVE"))
        return keep_line(t, line, t->grooves);
    if (is(command, "USEGROOVE"))
        return read_grooved(t, line, grooved);
    if (is(command, "SPLIT"))
        return decimal(t, &line, 0, TRACKER_LIMIT, &t->split);
    return read_setting(t, command, line);
}

static bool starts_with(Line file, const char *text) {
    return (size_t)(file.end - file.at) >= strlen(text) && !memcmp(file.at, text, strlen(text));
}

static bool refuse_file(Track *t, Line file) {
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
            return !conversion_fail(t->c, E_ASSET_FORMAT, kinds[i].hint, "%s", kinds[i].fault);
    return false;
}

// A file's songs, and the stretches of it that all of them share.
typedef struct {
    Line file;
    VECTOR(const char *) names;
    VECTOR(Line) starts, stretches;
} Outline;

static bool belongs_to_song(Word command) {
    return is(command, "ROW") || is(command, "PATTERN") || is(command, "ORDER") ||
           is(command, "COLUMNS") || is(command, "TRACK");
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
    for (Line before = file; next_line(&file, &line); before = file) {
        Word command = next_word(&line);
        bool was_shared = is_shared;
        is_shared = command.size ? !belongs_to_song(command) : was_shared;
        if (is_shared && !was_shared)
            VECTOR_PUSH(arena, outline->stretches, before);
        if (is_shared) {
            outline->stretches.items[outline->stretches.count - 1].end = file.at;
        } else if (is(command, "TRACK")) {
            VECTOR_PUSH(arena, outline->names, read_name(arena, line));
            VECTOR_PUSH(arena, outline->starts, before);
        }
    }
    return outline;
}

static bool read_stretches(Track *t, const Outline *outline, Grooved *grooved) {
    for (uint32_t i = 0; i < outline->stretches.count; i++) {
        for (Line rest = outline->stretches.items[i], line; next_line(&rest, &line);) {
            Word command = next_word(&line);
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
    if (refuse_file(track, outline->file) || !read_stretches(track, outline, &grooved))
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
    return read_song(track, outline->starts.items[chosen]);
}
