// sound_tables.c: the program's songs and sounds as the driver reads them, and the flags by which
// it leaves out what none of them uses. Songs share equal sequences and equal instruments.
#include "compiler/assets/music/song.h"
#include "compiler/nes/rules.h"

#include <math.h>
#include <string.h>

enum { NIBBLES = 16, LONGEST_PERIOD = 2047, NOTE_A3 = 45, CPU_HERTZ = 1789773, NO_SLOT = 0xFF };

typedef struct {
    uint16_t starts[SEQUENCE_KINDS], releases[SEQUENCE_KINDS];
} Instrument;

typedef struct {
    const Nes *nes;
    Arena *arena;
    Text streams, sequences;
    VECTOR(SongSequence) pooled; // in `sequences`
    VECTOR(Instrument) instruments;
    bool uses[256], has_kind[SEQUENCE_KINDS];
} Pool;

void sound_settle(Nes *nes) {
    bool has_any = false;
    for (ArtKind kind = ART_MUSIC; kind <= ART_SOUND; kind++) {
        for (uint32_t i = 0; i < nes->art.assets[kind].count; i++) {
            ArtAsset *asset = &nes->art.assets[kind].items[i];
            asset->song = song_convert(&nes->art.converter, &asset->name, kind == ART_SOUND);
            has_any = true;
        }
    }
    if (has_any)
        art_note_uses(nes);
}

static uint16_t pool_sequence(Pool *pool, const uint8_t *bytes, uint16_t size) {
    for (uint32_t i = 0; i < pool->pooled.count; i++) {
        SongSequence had = pool->pooled.items[i];
        if (had.size == size && memcmp(pool->sequences.data + had.start, bytes, size) == 0)
            return had.start;
    }
    uint16_t start = (uint16_t)pool->sequences.size;
    VECTOR_PUSH(pool->arena, pool->pooled, (SongSequence){start, .size = size});
    text_append(&pool->sequences, bytes, size);
    return start;
}

static uint32_t pool_instrument(Pool *pool, const uint8_t *sequences, const SongInstrument *own) {
    Instrument instrument;
    memset(&instrument, 0xFF, sizeof instrument); // NO_OFFSET throughout
    for (SequenceKind kind = 0; kind < SEQUENCE_KINDS; kind++) {
        SongSequence sequence = own->sequences[kind];
        if (!sequence.size)
            continue;
        pool->has_kind[kind] = true;
        instrument.starts[kind] = pool_sequence(pool, sequences + sequence.start, sequence.size);
        if (sequence.release != NO_OFFSET)
            instrument.releases[kind] = (uint16_t)(instrument.starts[kind] + sequence.release);
    }
    for (uint32_t i = 0; i < pool->instruments.count; i++)
        if (memcmp(&pool->instruments.items[i], &instrument, sizeof instrument) == 0)
            return i;
    VECTOR_PUSH(pool->arena, pool->instruments, instrument);
    return pool->instruments.count - 1;
}

static bool pool_song(Pool *pool, const ArtAsset *asset) {
    const Song *song = asset->song;
    uint8_t numbers[MOST_INSTRUMENTS];
    for (uint32_t i = 0; i < song->instrument_count; i++)
        numbers[i] = (uint8_t)pool_instrument(pool, song_sequences(song), &song->instruments[i]);
    size_t start = pool->streams.size;
    text_append(&pool->streams, song_streams(song), song->stream_size);
    for (uint32_t i = 0; i < song->operand_count; i++) {
        uint8_t *operand = (uint8_t *)pool->streams.data + start + song_operands(song)[i];
        *operand = numbers[*operand];
    }
    for (size_t code = 0; code < COUNT_OF(pool->uses); code++)
        pool->uses[code] |= song->uses[code];

    bool fits = pool->streams.size + pool->sequences.size <= LARGEST_SONG;
    if (fits && pool->instruments.count <= MOST_INSTRUMENTS)
        return true;
    Build *build = pool->nes->build;
    Diag *d = diag_error(build, fits ? E_ASSET_LIMIT : E_ROM_FULL, asset->name.span,
                         "%s: with song `%s`, the songs and sounds have over %s",
                         asset->name.file->name, song_name(song),
                         fits ? "255 different instruments" : "32,768 bytes, which is all of ROM");
    diag_hint(build, d, "remove some");
    return false;
}

// `NameLow` and `NameHigh`.
static void define_halves(const Nes *nes, const char *name, const uint16_t *words, uint32_t count) {
    Arena *arena = nes->build->arena;
    uint8_t *low = arena_zeroed(arena, count), *high = arena_zeroed(arena, count);
    for (uint32_t i = 0; i < count; i++) {
        low[i] = (uint8_t)words[i];
        high[i] = (uint8_t)(words[i] >> 8);
    }
    define_bytes(nes, text_format(arena, "%sLow", name), low, count);
    define_bytes(nes, text_format(arena, "%sHigh", name), high, count);
}

// The start of each channel's stream, by the constant's value and then by channel.
static bool define_songs(Pool *pool, ArtKind kind, const char *name) {
    const Art *art = &pool->nes->art;
    uint32_t count = SONG_CHANNELS * (art->assets[kind].count ? art->assets[kind].count : 1);
    uint16_t *starts = memset(ARENA_ARRAY(pool->arena, uint16_t, count), 0xFF, 2 * (size_t)count);
    FOR_EACH_USED_ASSET (asset, art, kind) {
        uint16_t *own = starts + SONG_CHANNELS * (asset - art->assets[kind].items);
        for (uint32_t channel = 0; channel < SONG_CHANNELS; channel++)
            if (asset->song->starts[channel] != NO_OFFSET)
                own[channel] = (uint16_t)(pool->streams.size + asset->song->starts[channel]);
        if (!pool_song(pool, asset))
            return false;
    }
    define_halves(pool->nes, name, starts, count);
    return true;
}

// Each kind of sequence that is in use has a slot. The tables go by slot, and then by instrument.
static void define_instruments(const Pool *pool) {
    static const char *const names[SEQUENCE_KINDS] = {
        "VolumeSlot", "ArpeggioSlot",    "FixedNoteSlot", "NoteStepSlot",
        "PitchSlot",  "PitchOffsetSlot", "HighPitchSlot", "DutySlot"};
    uint32_t count = pool->instruments.count, slots = 0;
    uint16_t *starts = ARENA_ARRAY(pool->arena, uint16_t, (size_t)count * SEQUENCE_KINDS);
    uint16_t *releases = ARENA_ARRAY(pool->arena, uint16_t, (size_t)count * SEQUENCE_KINDS);
    for (SequenceKind kind = 0; kind < SEQUENCE_KINDS; kind++) {
        define_number(pool->nes, names[kind], pool->has_kind[kind] ? slots : NO_SLOT);
        for (uint32_t i = 0; pool->has_kind[kind] && i < count; i++) {
            starts[slots * count + i] = pool->instruments.items[i].starts[kind];
            releases[slots * count + i] = pool->instruments.items[i].releases[kind];
        }
        slots += pool->has_kind[kind];
    }
    define_number(pool->nes, "SequenceSlots", slots);
    define_number(pool->nes, "Instruments", count);
    define_halves(pool->nes, "Attack", starts, slots * count);
    define_halves(pool->nes, "Release", releases, slots * count);
}

static void define_codes(const Pool *pool) {
    static const struct {
        const char *code, *flag;
        uint8_t value;
    } codes[] = {
#define X(id, name, value) {"Code" name, "Plays" name, (value)},
        SONG_CODES(X)
#undef X
    };
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        define_number(pool->nes, codes[i].code, codes[i].value);
        define_flag(pool->nes, codes[i].flag, pool->uses[codes[i].value]);
    }
    bool has_effects = false, has_slides = false;
    for (uint32_t code = CODE_NOTE; code <= CODE_STEP_DOWN; code++) {
        has_effects |= pool->uses[code];
        has_slides |= code > CODE_STEADY && pool->uses[code];
    }
    define_flag(pool->nes, "PlaysEffects", has_effects);
    define_flag(pool->nes, "PlaysSlides", has_slides);
}

static void define_periods(const Nes *nes) {
    uint16_t periods[NOTE_COUNT];
    for (int note = 0; note < NOTE_COUNT; note++) {
        long period = lround(CPU_HERTZ / (16 * 440 * exp2((note - NOTE_A3) / 12.0))) - 1;
        periods[note] = (uint16_t)(period < LONGEST_PERIOD ? period : LONGEST_PERIOD);
    }
    define_halves(nes, "NotePeriod", periods, NOTE_COUNT);
}

// The product of two volumes, and a quarter of the vibrato's wave at each depth.
static void define_curves(const Nes *nes) {
    static const double depths[NIBBLES] = {1,  1.5, 2.5, 4,  5,  7,  10, 12,
                                           14, 17,  22,  30, 44, 64, 96, 128};
    uint8_t *volumes = arena_take(nes->build->arena, (size_t)NIBBLES * NIBBLES);
    uint8_t *waves = arena_take(nes->build->arena, (size_t)NIBBLES * NIBBLES);
    for (int low = 0; low < NIBBLES; low++) {
        double height = sin(low * acos(-1) / 32);
        for (int high = 0; high < NIBBLES; high++) {
            int product = high * low;
            volumes[high * NIBBLES + low] = (uint8_t)(product < 15 ? product > 0 : product / 15);
            waves[high * NIBBLES + low] = (uint8_t)(depths[high] * height);
        }
    }
    define_bytes(nes, "VolumeProducts", volumes, NIBBLES * NIBBLES);
    define_bytes(nes, "Waves", waves, NIBBLES * NIBBLES);
}

void sound_tables_define(const Nes *nes) {
    bool has_audio = nes_calls(nes, AUDIO_ROLES);
    define_flag(nes, "HasAudio", has_audio);
    if (!has_audio)
        return;
    bool has_music = nes_calls(nes, ROLES(ROLE_PLAY_MUSIC));
    bool has_sounds = nes_calls(nes, ROLES(ROLE_PLAY_SOUND));
    define_flag(nes, "HasMusic", has_music);
    define_flag(nes, "HasSounds", has_sounds);
    define_flag(nes, "HasTones", nes_calls(nes, ROLES(ROLE_TONE)));
    define_number(nes, "Voices", SONG_CHANNELS * (uint32_t)(has_music + has_sounds));
    define_periods(nes);

    Arena *arena = nes->build->arena;
    Pool pool = {nes, arena, .streams.arena = arena, .sequences.arena = arena};
    pool_instrument(&pool, NULL, &(SongInstrument){0}); // a voice starts with this one
    if ((has_music && !define_songs(&pool, ART_MUSIC, "MusicStart")) ||
        (has_sounds && !define_songs(&pool, ART_SOUND, "SoundStart")))
        return;
    define_bytes(nes, "Streams", (const uint8_t *)pool.streams.data, (uint32_t)pool.streams.size);
    define_bytes(nes, "Sequences", (const uint8_t *)pool.sequences.data,
                 (uint32_t)pool.sequences.size);
    define_instruments(&pool);
    define_codes(&pool);
    define_curves(nes);
}
