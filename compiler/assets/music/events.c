// events.c: one channel's cells, as the events of song.h.
#include "compiler/assets/music/tracker.h"

#include <string.h>

enum { LONGEST_DURATION = 0x100 - CODE_DURATION, UNKNOWN = -1, CENTRED = 0x80 };

typedef struct {
    const Track *track;
    const Timeline *timeline;
    const SongParts *parts;
    Arena *arena;
    Events events;
    uint32_t tick;
    int32_t note;                         // that will end the open event, or CODE_REST
    int32_t duration, instrument, volume; // as the driver has them, or UNKNOWN
} Writer;

uint8_t events_code_of(Effect effect) {
    switch (effect.letter) {
    case '0': return effect.value ? CODE_ARPEGGIO : CODE_STEADY;
    case '1': return effect.value ? CODE_RISE : CODE_STEADY;
    case '2': return effect.value ? CODE_FALL : CODE_STEADY;
    case '3': return effect.value ? CODE_GLIDE : CODE_STEADY;
    case '4': return CODE_VIBRATO;
    case '7': return CODE_TREMOLO;
    case 'A': return CODE_SWELL;
    case 'G': return CODE_DELAY;
    case 'P': return CODE_DETUNE;
    case 'Q': return CODE_STEP_UP;
    case 'R': return CODE_STEP_DOWN;
    case 'S': return effect.value < 0x80 ? CODE_LATE_CUT : 0;
    case 'V': return CODE_DUTY;
    default: return 0;
    }
}

static uint8_t operand_of(uint8_t code, uint8_t value) {
    switch (code) {
    case CODE_DUTY: return duty_bits(value);
    case CODE_SWELL: return (uint8_t)((value >> 4) - (value & 15));
    case CODE_DETUNE: return (uint8_t)(value - CENTRED);
    case CODE_LATE_CUT: return (uint8_t)(value + 1);
    default: return value;
    }
}

static void add(Writer *w, uint32_t byte) {
    bytes_add(w->arena, &w->events.bytes, byte);
}

// Something follows the note in its event, so it becomes a command.
static void settle_note(Writer *w) {
    if (w->note == CODE_REST)
        return;
    w->parts->song->uses[CODE_NOTE] = true;
    add(w, CODE_NOTE);
    add(w, (uint32_t)w->note);
    w->note = CODE_REST;
}

static void add_code(Writer *w, uint32_t code) {
    settle_note(w);
    add(w, code);
}

static void add_command(Writer *w, uint8_t code, uint32_t operand) {
    w->parts->song->uses[code] = true;
    add_code(w, code);
    add(w, operand);
}

static void end_event(Writer *w) {
    VECTOR_PUSH(w->arena, w->events.ends, w->events.bytes.count);
}

// It goes first in its event, where the driver can read it a frame ahead.
static void add_duration(Writer *w, uint32_t ticks) {
    Events *events = &w->events;
    uint32_t start = events_start(events, events->ends.count);
    add(w, 0);
    uint8_t *event = events->bytes.items + start;
    memmove(event + 1, event, events->bytes.count - 1 - start);
    *event = (uint8_t)(CODE_DURATION + ticks - 1);
}

static void advance(Writer *w, uint32_t tick) {
    while (w->tick < tick) {
        uint32_t ticks = tick - w->tick < LONGEST_DURATION ? tick - w->tick : LONGEST_DURATION;
        if ((int32_t)ticks != w->duration)
            add_duration(w, ticks);
        add(w, (uint32_t)w->note);
        end_event(w);
        w->note = CODE_REST;
        w->duration = (int32_t)ticks;
        w->tick += ticks;
    }
}

// A note would undo these.
static bool follows_note(uint8_t code) {
    return code == CODE_STEP_UP || code == CODE_STEP_DOWN || code == CODE_LATE_CUT;
}

static void add_effects(Writer *w, const Cell *cell, bool after_note) {
    for (uint32_t i = 0; i < cell->effect_count; i++) {
        uint8_t code = events_code_of(cell->effects[i]);
        if (code && code != CODE_DELAY && follows_note(code) == after_note)
            add_command(w, code, operand_of(code, cell->effects[i].value));
        else if (!after_note && code >= CODE_STEP_UP && w->parts->song->uses[CODE_GLIDE])
            add_command(w, CODE_STEADY, 0); // the step replaces a glide to the cell's own note
    }
}

static void add_cell(Writer *w, const Cell *cell) {
    const bool *uses = w->parts->song->uses;
    if (cell->instrument >= 0 && cell->instrument != w->instrument) {
        add_command(w, CODE_INSTRUMENT, w->parts->numbers[cell->instrument] - 1U);
        w->instrument = cell->instrument;
    }
    if (cell->volume >= 0 && uses[CODE_VOLUME] && (cell->volume != w->volume || uses[CODE_SWELL])) {
        w->volume = (uint8_t)cell->volume;
        add_code(w, CODE_VOLUME + (uint32_t)w->volume);
    }
    add_effects(w, cell, false);
    if (cell->note >= 0) {
        settle_note(w);
        w->note = cell->note;
    }
    add_effects(w, cell, true);
}

static bool is_empty(const Cell *cell) {
    for (uint32_t i = 0; i < cell->effect_count; i++)
        if (events_code_of(cell->effects[i]))
            return false;
    return cell->note < 0 && cell->instrument < 0 && cell->volume < 0;
}

static uint32_t delay_of(const Cell *cell) {
    uint32_t frames = 0;
    for (uint32_t i = 0; i < cell->effect_count; i++)
        if (cell->effects[i].letter == 'G')
            frames = cell->effects[i].value;
    return frames;
}

static uint32_t frame_of(const Timeline *timeline, uint32_t row) {
    return row < timeline->rows.count ? timeline->rows.items[row].frame : timeline->frame_count;
}

static uint32_t tick_of(const Writer *w, uint32_t row) {
    return w->track->is_sound ? frame_of(w->timeline, row) : row;
}

static void add_cell_at(Writer *w, const Cell *cell, uint32_t row, uint32_t delay) {
    advance(w, tick_of(w, row) + (w->track->is_sound ? delay : 0));
    if (delay && !w->track->is_sound) {
        add_command(w, CODE_DELAY, delay);
        end_event(w);
    }
    add_cell(w, cell);
}

// The first channel of music also carries the clock.
static void start_row(Writer *w, uint32_t index, uint32_t channel) {
    const PlayedRow *row = &w->timeline->rows.items[index];
    bool is_loop = index == w->timeline->loop;
    if (is_loop) {
        advance(w, tick_of(w, index));
        w->events.loop = w->events.ends.count;
        w->duration = w->instrument = w->volume = UNKNOWN;
    }
    if (channel != PULSE_1 || w->track->is_sound ||
        (index && !is_loop && row->step == row[-1].step && row->remainder == row[-1].remainder))
        return;
    advance(w, index);
    add_code(w, CODE_CLOCK);
    bytes_add_word(w->arena, &w->events.bytes, row->step);
    add(w, row->remainder);
}

// A delayed cell comes with the channel's next cell at the latest, and before the end or the loop.
Events events_of(const Track *track, const Timeline *timeline, const SongParts *parts,
                 uint32_t channel) {
    Writer w = {track,   timeline, parts,  track->c->scratch, .note = CODE_REST,
                UNKNOWN, UNKNOWN,  UNKNOWN};
    const Cell *waiting = NULL;
    uint32_t due = 0, count = timeline->rows.count;
    for (uint32_t i = 0; i < count; i++) {
        start_row(&w, i, channel);
        const Cell *cell = track_cell(track, timeline->rows.items[i], channel);
        uint32_t start = frame_of(timeline, i), end = frame_of(timeline, i + 1);
        if (!is_empty(cell)) {
            if (waiting)
                add_cell_at(&w, waiting, i, 0);
            waiting = cell;
            due = start + delay_of(cell);
        }
        if (waiting && (due < end || i + 1 == count || i + 1 == timeline->loop)) {
            add_cell_at(&w, waiting, i, (due < end ? due : end - 1) - start);
            waiting = NULL;
        }
    }
    advance(&w, tick_of(&w, count));
    if (timeline->loop == count)
        w.events.loop = w.events.ends.count;
    return w.events;
}
