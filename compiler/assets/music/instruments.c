// instruments.c: an instrument's macros, as the sequences of song.h.
#include "compiler/assets/music/tracker.h"

enum { MACRO_VOLUME, MACRO_ARPEGGIO, MACRO_PITCH, MACRO_HIGH_PITCH, MACRO_DUTY };
enum {
    ARPEGGIO_SETTINGS = 3,
    SHORTEST_LOOP = 8, // a shorter one is written out, since going back costs the driver most
};

typedef struct {
    Arena *arena;
    ByteList *bytes;
    const Macro *macro;
    SequenceKind kind;
} Writer;

static SequenceKind kind_of(uint32_t type, int32_t setting) {
    switch (type) {
    case MACRO_VOLUME: return SEQUENCE_VOLUME;
    case MACRO_ARPEGGIO: return (SequenceKind)(SEQUENCE_ARPEGGIO + setting);
    case MACRO_PITCH: return setting == 1 ? SEQUENCE_PITCH_OFFSET : SEQUENCE_PITCH;
    case MACRO_HIGH_PITCH: return SEQUENCE_HIGH_PITCH;
    default: return SEQUENCE_DUTY;
    }
}

static uint8_t clamp(int32_t value, int32_t most) {
    return (uint8_t)(value < 0 ? 0 : value > most ? most : value);
}

static void add_values(const Writer *w, int32_t first, int32_t end) {
    for (int32_t i = first; i < end; i++) {
        int32_t value = w->macro->values[i];
        uint8_t byte = w->kind == SEQUENCE_VOLUME       ? clamp(value, 15)
                       : w->kind == SEQUENCE_FIXED_NOTE ? clamp(value, NOTE_COUNT - 1)
                       : w->kind == SEQUENCE_DUTY       ? duty_bits((uint8_t)value)
                                                        : (uint8_t)value;
        bytes_add(w->arena, w->bytes, byte);
        if (byte == CODE_ESCAPE)
            bytes_add(w->arena, w->bytes, CODE_LITERAL);
    }
}

static void add_loop(const Writer *w, int32_t first, int32_t end) {
    uint32_t start = w->bytes->count;
    do
        add_values(w, first, end);
    while (w->bytes->count - start < SHORTEST_LOOP);
    uint32_t delta = start - w->bytes->count;
    bytes_add(w->arena, w->bytes, CODE_ESCAPE);
    bytes_add(w->arena, w->bytes, CODE_LOOP);
    bytes_add_word(w->arena, w->bytes, delta);
}

// The part before the release and the part from it on are written apart, so both simply loop.
static SongSequence add_sequence(const Writer *w) {
    int32_t count = (int32_t)w->macro->count, from = 0;
    int32_t loop = w->macro->loop < count ? w->macro->loop : ABSENT;
    int32_t release = w->macro->release < count ? w->macro->release : ABSENT;
    uint32_t start = w->bytes->count, released = NO_OFFSET;
    if (release != ABSENT) {
        int32_t held = loop != ABSENT && loop < release ? loop : release;
        add_values(w, 0, held);
        add_loop(w, held, release + 1);
        released = w->bytes->count - start;
        from = release;
    }
    add_values(w, from, loop >= from ? loop : count);
    if (loop >= from) {
        add_loop(w, loop, count);
    } else {
        if (w->kind == SEQUENCE_FIXED_NOTE)
            bytes_add(w->arena, w->bytes, CODE_OWN_NOTE);
        bytes_add(w->arena, w->bytes, CODE_ESCAPE);
        bytes_add(w->arena, w->bytes, CODE_STOP);
    }
    return (SongSequence){(uint16_t)start, (uint16_t)(w->bytes->count - start), (uint16_t)released};
}

bool instruments_add(Track *track, SongParts *parts, uint32_t index, PlayedRow row,
                     uint32_t channel) {
    Arena *arena = track->c->scratch;
    Macro macros[MACRO_TYPES];
    if (parts->numbers[index])
        return true;
    if (!track_instrument(track, index, macros))
        return false;
    SongInstrument instrument = {0};
    for (uint32_t type = 0; type < MACRO_TYPES; type++) {
        const Macro *macro = &macros[type];
        if (!macro->count)
            continue;
        if (type == MACRO_ARPEGGIO && macro->setting >= ARPEGGIO_SETTINGS) {
            track_lose(track, "an arpeggio scheme (setting 3)", row, channel);
            continue;
        }
        Writer writer = {arena, &parts->sequences, macro, kind_of(type, macro->setting)};
        instrument.sequences[writer.kind] = add_sequence(&writer);
    }
    VECTOR_PUSH(arena, parts->instruments, instrument);
    parts->numbers[index] = (uint16_t)parts->instruments.count;
    return true;
}
