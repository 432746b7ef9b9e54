// song.h: a tracker's song, as the driver in runtime/nes plays it.
//
// Each channel is one stream, with the order list, the jumps and the grooves played out:
//     stream  = { event | REPEAT delta:2 events } ( JUMP delta:2 | END )
//     event   = [ DURATION + ticks - 1 ] { command } ( note | DELAY frames )
//     command = VOLUME + v | CLOCK step:2 remainder | other operand
// A note waits for the last duration. A tick is a row in music, and a frame in a sound. REPEAT
// plays earlier events again, and does not nest. A delta counts from its own code.
//     sequence = { value | ESCAPE LITERAL | ESCAPE LOOP delta:2 | ESCAPE STOP }
// LITERAL stands for the value that ESCAPE has.
#pragma once
#include "compiler/assets/art.h"

enum { PULSE_1, PULSE_2, TRIANGLE, NOISE, SONG_CHANNELS };
enum { NOTE_COUNT = 96, NO_OFFSET = 0xFFFF, LARGEST_SONG = 0x8000, MOST_INSTRUMENTS = 256 };

// The driver knows each as `Build.CodeName`.
#define SONG_CODES(X)                                                                              \
    X(CUT, "Cut", 0x60)                                                                            \
    X(RELEASE, "Release", 0x61)                                                                    \
    X(REST, "Rest", 0x62)                                                                          \
    X(VOLUME, "Volume", 0x70)                                                                      \
    X(INSTRUMENT, "Instrument", 0x80)                                                              \
    X(REPEAT, "Repeat", 0x81)                                                                      \
    X(JUMP, "Jump", 0x82)                                                                          \
    X(CLOCK, "Clock", 0x83)                                                                        \
    X(END, "End", 0x84)                                                                            \
    X(DELAY, "Delay", 0x85)                                                                        \
    X(NOTE, "Note", 0x86) /* one that does not end its event */                                    \
    X(DUTY, "Duty", 0x87)                                                                          \
    X(VIBRATO, "Vibrato", 0x88)                                                                    \
    X(TREMOLO, "Tremolo", 0x89)                                                                    \
    X(SWELL, "Swell", 0x8A)                                                                        \
    X(DETUNE, "Detune", 0x8B)                                                                      \
    X(LATE_CUT, "LateCut", 0x8C)                                                                   \
    X(STEADY, "Steady", 0x8D) /* this and the next six replace each other */                       \
    X(ARPEGGIO, "Arpeggio", 0x8E)                                                                  \
    X(RISE, "Rise", 0x8F)                                                                          \
    X(FALL, "Fall", 0x90)                                                                          \
    X(GLIDE, "Glide", 0x91)                                                                        \
    X(STEP_UP, "StepUp", 0x92)                                                                     \
    X(STEP_DOWN, "StepDown", 0x93)                                                                 \
    X(DURATION, "Duration", 0xC0)                                                                  \
    X(ESCAPE, "Escape", 0x80)                                                                      \
    X(STOP, "Stop", 0)                                                                             \
    X(LITERAL, "Literal", 1)                                                                       \
    X(LOOP, "Loop", 2)                                                                             \
    X(OWN_NOTE, "OwnNote", 0x7F) /* ends a sequence of fixed notes */

enum {
#define X(id, name, value) CODE_##id = (value),
    SONG_CODES(X)
#undef X
};

// In the order in which they apply.
typedef enum {
    SEQUENCE_VOLUME,
    SEQUENCE_ARPEGGIO,
    SEQUENCE_FIXED_NOTE,
    SEQUENCE_NOTE_STEP,
    SEQUENCE_PITCH,
    SEQUENCE_PITCH_OFFSET,
    SEQUENCE_HIGH_PITCH,
    SEQUENCE_DUTY,
    SEQUENCE_KINDS
} SequenceKind;

typedef struct {
    uint16_t start, size; // in the song's data; no size for none
    uint16_t release;     // from `start`, or NO_OFFSET
} SongSequence;

typedef struct {
    SongSequence sequences[SEQUENCE_KINDS];
} SongInstrument;

// What the song has and the driver lacks, where it is first met.
typedef struct {
    char what[39];
    uint8_t position, row, channel;
} SongLoss;

enum { MOST_LOSSES = 64, WHOLE_SONG = 0xFF };

// It holds no pointer, so that the cache stores it as it is.
typedef struct Song {
    bool uses[256];                 // by code; of the volumes, only CODE_VOLUME
    uint16_t starts[SONG_CHANNELS]; // NO_OFFSET for a channel that it leaves alone
    uint32_t stream_size, sequence_size, instrument_count, operand_count, loss_count;
    // Then the instruments, the losses, each instrument operand's offset in the streams as a
    // uint16_t, the streams, the sequences and the name.
    SongInstrument instruments[];
} Song;

static inline const SongLoss *song_losses(const Song *song) {
    return (const SongLoss *)(song->instruments + song->instrument_count);
}

static inline const uint16_t *song_operands(const Song *song) {
    return (const uint16_t *)(const void *)(song_losses(song) + song->loss_count);
}

static inline const uint8_t *song_streams(const Song *song) {
    return (const uint8_t *)(song_operands(song) + song->operand_count);
}

static inline const uint8_t *song_sequences(const Song *song) {
    return song_streams(song) + song->stream_size;
}

static inline const char *song_name(const Song *song) {
    return (const char *)song_sequences(song) + song->sequence_size;
}

// Reads FamiTracker's text export. A sound plays once, and music loops. Reports errors and
// warnings at the constant, and gives NULL after an error.
const Song *song_convert(Converter *converter, const AssetName *name, bool is_sound);
