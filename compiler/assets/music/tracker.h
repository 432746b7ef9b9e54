// tracker.h: the stages from a tracker's text to a Song. All lives in the conversion's scratch.
#pragma once
#include "compiler/assets/conversion.h"
#include "compiler/assets/music/song.h"

enum {
    TRACKER_LIMIT = 256, // of rows, positions, patterns, instruments, macros and their values
    MOST_TRACKER_CHANNELS = 32,
    MOST_CELL_EFFECTS = 10,
    MACRO_TYPES = 5,
    ABSENT = -1,
    NOTE_ECHO = -2,
    INSTRUMENT_HELD = -2,
    NOISE_OCTAVE = 48, // added to a noise note, which leaves room below and keeps its low bits
    CLOCK_REFILL = 3600,
};

typedef struct {
    char letter;
    uint8_t value;
} Effect;

typedef struct {
    int16_t note; // also CODE_CUT or CODE_RELEASE
    int16_t instrument;
    int8_t volume;
    uint8_t effect_count;
    Effect effects[MOST_CELL_EFFECTS];
} Cell;

typedef struct {
    const Cell *cells; // by channel
    uint32_t count;
} Row;

// What is left of a line of the file.
typedef struct {
    const char *at, *end;
    uint32_t number; // 0 for none
} Line;

// A macro or a groove.
typedef struct {
    int32_t loop, release, setting;
    uint32_t count;
    int32_t values[TRACKER_LIMIT];
} Macro;

typedef struct {
    uint8_t patterns[MOST_TRACKER_CHANNELS];
} Position;

typedef struct {
    Conversion *c;
    bool is_sound;
    const char *name;
    int32_t row_count, speed, tempo, split;
    bool starts_in_groove;
    uint32_t position_count, channel_count;
    Position positions[TRACKER_LIMIT];
    Row *patterns[TRACKER_LIMIT]; // NULL, or `row_count` rows
    // These are read when the song comes to use them.
    Line macros[MACRO_TYPES][TRACKER_LIMIT], instruments[TRACKER_LIMIT], grooves[TRACKER_LIMIT];
    VECTOR(SongLoss) losses;
} Track;

// text.c. Each gives false after an error.
bool track_read(Track *track);
// The macro of each type that the instrument has; one that it lacks has no values.
bool track_instrument(Track *track, uint32_t index, Macro macros[MACRO_TYPES]);
bool track_groove(Track *track, uint32_t index, Macro *groove);

// patterns.c. `file` starts at the song's TRACK.
bool track_read_song(Track *track, Line file);

// A row as it is played.
typedef struct {
    uint8_t position, row;
    uint8_t remainder; // of the division that gives `step`
    uint16_t step;     // what each frame takes from the clock
    uint32_t frame;    // at which it starts
} PlayedRow;

typedef struct {
    VECTOR(PlayedRow) rows;
    uint32_t frame_count;
    uint32_t loop; // the row that follows the last; their count if the song stops
} Timeline;

// timeline.c
const Cell *track_cell(const Track *track, PlayedRow row, uint32_t channel);
// Keeps the first place of each `what`.
void track_lose(Track *track, const char *what, PlayedRow row, uint32_t channel);
bool timeline_play(Track *track, Timeline *timeline);

typedef VECTOR(uint8_t) ByteList;

// The parts of a Song, while they grow.
typedef struct {
    Song *song;
    ByteList streams, sequences;
    VECTOR(uint16_t) operands;
    VECTOR(SongInstrument) instruments;
    uint16_t numbers[TRACKER_LIMIT]; // by the tracker's number: one more than the song's, or 0
} SongParts;

// instruments.c: gives the tracker's instrument its number in the song, unless it has one.
bool instruments_add(Track *track, SongParts *parts, uint32_t index, PlayedRow row,
                     uint32_t channel);

// A stream before repeats are found. Event i is the bytes from `ends[i - 1]` to `ends[i]`.
typedef struct {
    ByteList bytes;
    VECTOR(uint32_t) ends;
    uint32_t loop; // an event; their count if the stream ends
} Events;

static inline uint32_t events_start(const Events *events, uint32_t event) {
    return event ? events->ends.items[event - 1] : 0;
}

// events.c. 0 if the driver lacks the effect, or it is none of a channel's own.
uint8_t events_code_of(Effect effect);
Events events_of(const Track *track, const Timeline *timeline, const SongParts *parts,
                 uint32_t channel);

// repeats.c: appends the events to the song's streams.
void repeats_pack(Arena *arena, const Events *events, SongParts *parts);

static inline void bytes_add(Arena *arena, ByteList *list, uint32_t value) {
    VECTOR_PUSH(arena, *list, (uint8_t)value);
}

static inline void bytes_add_word(Arena *arena, ByteList *list, uint32_t value) {
    bytes_add(arena, list, value);
    bytes_add(arena, list, value >> 8);
}

// As in a pulse's first register, with a constant volume and no length.
static inline uint8_t duty_bits(uint8_t duty) {
    return (uint8_t)(duty << 6 | 0x30);
}
