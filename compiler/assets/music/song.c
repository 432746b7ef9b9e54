// song.c: the order of a song's conversion, and its warnings.
#include "compiler/assets/music/tracker.h"

#include <string.h>

enum { DPCM = SONG_CHANNELS, FULL_VOLUME = 15 };

_Static_assert(sizeof(SongLoss) % sizeof(uint16_t) == 0, "the operands follow the losses");

static void survey_effect(Track *track, Song *song, Effect effect, PlayedRow row,
                          uint32_t channel) {
    uint8_t code = events_code_of(effect);
    char what[] = "the effect ?xx";
    *strchr(what, '?') = effect.letter;
    if (!code && !strchr("BCDFO", effect.letter))
        track_lose(track, effect.letter == 'S' ? "the effect Sxx from S80 up" : what, row, channel);
    else if (code && code != CODE_DELAY && channel < SONG_CHANNELS)
        song->uses[code] = true;
}

// Finds what the cell needs of the driver, and what it will not get.
static bool survey_cell(Track *track, SongParts *parts, PlayedRow row, uint32_t channel) {
    const Cell *cell = track_cell(track, row, channel);
    Song *song = parts->song;
    bool has_note = cell->note >= 0 && cell->note < NOTE_COUNT;
    for (uint32_t i = 0; i < cell->effect_count; i++)
        survey_effect(track, song, cell->effects[i], row, channel);
    if (channel >= SONG_CHANNELS) {
        if (has_note)
            track_lose(track, channel == DPCM ? "DPCM" : "expansion audio", row, channel);
        return true;
    }
    if (cell->note == NOTE_ECHO)
        track_lose(track, "an echo note", row, channel);
    if (cell->instrument == INSTRUMENT_HELD)
        track_lose(track, "the instrument &&", row, channel);
    if (has_note)
        song->starts[channel] = 0;
    song->uses[CODE_RELEASE] |= cell->note == CODE_RELEASE;
    song->uses[CODE_VOLUME] |=
        (cell->volume >= 0 && cell->volume != FULL_VOLUME) || song->uses[CODE_SWELL];
    return cell->instrument < 0 ||
           instruments_add(track, parts, (uint32_t)cell->instrument, row, channel);
}

static bool survey(Track *track, const Timeline *timeline, SongParts *parts) {
    for (uint32_t channel = 0; channel < SONG_CHANNELS; channel++)
        parts->song->starts[channel] = NO_OFFSET;
    for (uint32_t i = 0; i < timeline->rows.count; i++)
        for (uint32_t channel = 0; channel < track->channel_count; channel++)
            if (!survey_cell(track, parts, timeline->rows.items[i], channel))
                return false;
    for (uint32_t channel = 0; channel < SONG_CHANNELS; channel++)
        if (parts->song->starts[channel] != NO_OFFSET)
            return true;
    return conversion_fail(track->c, E_SONG_EMPTY,
                           "choose another song after `#`, or move its notes to those channels",
                           "song `%s` has no notes on the pulse, triangle and noise channels",
                           track->name);
}

static Bytes assemble(const Track *track, const SongParts *parts) {
    Song *song = parts->song;
    song->instrument_count = parts->instruments.count;
    song->loss_count = track->losses.count;
    song->operand_count = parts->operands.count;
    song->stream_size = parts->streams.count;
    song->sequence_size = parts->sequences.count;
    Text whole = {.arena = track->c->scratch};
    text_append(&whole, song, sizeof *song);
    text_append(&whole, parts->instruments.items, song->instrument_count * sizeof(SongInstrument));
    text_append(&whole, track->losses.items, song->loss_count * sizeof(SongLoss));
    text_append(&whole, parts->operands.items, song->operand_count * sizeof(uint16_t));
    text_append(&whole, parts->streams.items, song->stream_size);
    text_append(&whole, parts->sequences.items, song->sequence_size);
    text_append(&whole, track->name, strlen(track->name) + 1);
    return text_bytes(&whole);
}

static Bytes convert(Conversion *c, bool is_sound) {
    Track *track = ARENA_NEW(c->scratch, Track);
    track->c = c;
    track->is_sound = is_sound;
    Timeline timeline = {0};
    SongParts parts = {.song = ARENA_NEW(c->scratch, Song)};
    if (!track_read(track) || !timeline_play(track, &timeline) || !survey(track, &timeline, &parts))
        return (Bytes){0};
    for (uint32_t channel = 0; channel < SONG_CHANNELS; channel++) {
        bool has_clock = channel == PULSE_1 && !is_sound;
        if (parts.song->starts[channel] == NO_OFFSET && !has_clock)
            continue;
        parts.song->starts[channel] = (uint16_t)parts.streams.count;
        Events events = events_of(track, &timeline, &parts, channel);
        repeats_pack(c->scratch, &events, &parts);
        if (parts.streams.count + parts.sequences.count > LARGEST_SONG) {
            conversion_fail(c, E_ASSET_SIZE, "shorten it", "song `%s` needs over %d bytes of ROM",
                            track->name, LARGEST_SONG);
            return (Bytes){0};
        }
    }
    return assemble(track, &parts);
}

static Bytes convert_music(Conversion *c) {
    return convert(c, false);
}

static Bytes convert_sound(Conversion *c) {
    return convert(c, true);
}

static void warn(Build *build, const AssetName *name, const Song *song, const SongLoss *loss) {
    static const char *const names[] = {"pulse 1", "pulse 2", "triangle", "noise", "DPCM"};
    const char *channel =
        loss->channel == WHOLE_SONG ? "every channel"
        : loss->channel <= DPCM
            ? text_format(build->arena, "channel %s", names[loss->channel])
            : text_format(build->arena, "expansion channel %d", loss->channel - DPCM);
    Diag *diag = diag_warning(build, W_SONG_FEATURE, name->span,
                              "%s: song `%s`, position %02X, row %02X, %s: %s is not played",
                              name->file->name, song_name(song), loss->position, loss->row, channel,
                              loss->what);
    diag_hint(build, diag, "remove it in the tracker, to hear there what the game will play");
}

const Song *song_convert(Converter *converter, const AssetName *name, bool is_sound) {
    const Song *song = art_convert(converter, name, is_sound ? "sound" : "music",
                                   is_sound ? convert_sound : convert_music);
    for (uint32_t i = 0; song && i < song->loss_count; i++)
        warn(converter->build, name, song, &song_losses(song)[i]);
    return song;
}
