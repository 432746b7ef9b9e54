// patterns.c: reads one song of a tracker's text: its order list, and the cells of its patterns.
#include "compiler/assets/music/words.h"

#include <ctype.h>

static bool is_dots(Word word) {
    size_t count = 0;
    while (count < word.size && word.at[count] == '.')
        count++;
    return count && count == word.size;
}

static bool to_note(Word word, uint32_t channel, int32_t *note) {
    static const int8_t semitones[] = {9, 11, 0, 2, 4, 5, 7}; // A to G
    *note = word_is(word, "---") ? CODE_CUT : word_is(word, "===") ? CODE_RELEASE : ABSENT;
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
        if (channel < NOISE || sign != '-' || !word_to_number((Word){word.at, 1}, 16, note))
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
    Word word = word_take(line);
    *value = digits == 2 && word_is(word, "&&") ? INSTRUMENT_HELD : ABSENT;
    return *value != ABSENT || is_dots(word) ||
           (word.size == digits && word_to_number(word, 16, value)) ||
           line_refuse(t, line, word, wanted);
}

// Also takes the colon that follows it.
static bool read_cell(Track *t, Line *line, uint32_t channel, Cell *cell) {
    int32_t note, instrument, volume, value;
    Word word = word_take(line);
    if (!to_note(word, channel, &note))
        return line_refuse(t, line, word, "a note from C-0 to B-7");
    if (!read_field(t, line, 2, "an instrument", &instrument) ||
        !read_field(t, line, 1, "a volume", &volume))
        return false;
    *cell = (Cell){(int16_t)note, (int16_t)instrument, .volume = (int8_t)volume};
    while ((word = word_take(line)).size && !word_is(word, ":")) {
        if (is_dots(word))
            continue;
        if (cell->effect_count == MOST_CELL_EFFECTS)
            return line_refuse(t, line, word, "the end of a cell of at most 10 effects");
        if (word.size != 3 || !isgraph((uint8_t)*word.at) ||
            !word_to_number((Word){word.at + 1, 2}, 16, &value))
            return line_refuse(t, line, word, "an effect such as `4A2`");
        cell->effects[cell->effect_count++] =
            (Effect){(char)toupper((uint8_t)*word.at), (uint8_t)value};
    }
    return true;
}

static bool read_row(Track *t, Line *line, Row *pattern, bool ends_file) {
    int32_t number;
    if (!line_hex_byte(t, line, &number) || !line_colon(t, line))
        return false;
    if (number >= t->row_count)
        return true;
    Cell cells[MOST_TRACKER_CHANNELS];
    uint32_t count = 0;
    for (; !line_is_empty(*line); count++) {
        if (count == MOST_TRACKER_CHANNELS)
            return line_refuse(t, line, word_take(line), "the end of at most 32 channels");
        if (!read_cell(t, line, count, &cells[count]))
            return false;
    }
    pattern[number] = (Row){arena_copy(t->c->scratch, cells, count * sizeof *cells), count};
    return !ends_file || count >= t->channel_count ||
           line_refuse(t, line, (Word){0}, "the next channel's cell");
}

static bool read_order(Track *t, Line *line) {
    int32_t position, pattern;
    if (!line_hex_byte(t, line, &position) || !line_colon(t, line))
        return false;
    uint32_t channel = 0;
    for (; channel < SONG_CHANNELS || !line_is_empty(*line); channel++) {
        if (channel == MOST_TRACKER_CHANNELS)
            return line_refuse(t, line, word_take(line), "the end of at most 32 channels");
        if (!line_hex_byte(t, line, &pattern))
            return false;
        t->positions[position].patterns[channel] = (uint8_t)pattern;
    }
    if (channel > t->channel_count)
        t->channel_count = channel;
    if ((uint32_t)position >= t->position_count)
        t->position_count = (uint32_t)position + 1;
    return true;
}

static Row *open_pattern(Track *t, Line *line) {
    int32_t number;
    if (!line_hex_byte(t, line, &number))
        return NULL;
    if (!t->patterns[number])
        t->patterns[number] = ARENA_ARRAY(t->c->scratch, Row, (size_t)t->row_count);
    return t->patterns[number];
}

bool track_read_song(Track *t, Line file) {
    Line line = {0};
    line_take(&file, &line);
    word_take(&line);
    if (!line_decimal(t, &line, 1, TRACKER_LIMIT, &t->row_count) ||
        !line_decimal(t, &line, !t->starts_in_groove, UINT8_MAX, &t->speed) ||
        !line_decimal(t, &line, 0, UINT8_MAX, &t->tempo))
        return false;
    Row *pattern = NULL;
    bool is_read = true;
    while (is_read && line_take(&file, &line)) {
        Word command = word_take(&line);
        if (word_is(command, "ROW"))
            is_read = pattern ? read_row(t, &line, pattern, file.at == file.end)
                              : line_refuse(t, &line, command, "PATTERN");
        else if (word_is(command, "ORDER"))
            is_read = read_order(t, &line);
        else if (word_is(command, "PATTERN"))
            is_read = (pattern = open_pattern(t, &line));
        else if (word_is(command, "TRACK"))
            break;
    }
    return is_read;
}
