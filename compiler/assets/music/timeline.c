// timeline.c: plays the order list, the jumps and the speeds, to list the rows as they are heard.
//
// Music may come back to a row at another speed than it had the first time, so it is played on
// until both the row and the pace are as they once were.
#include "compiler/assets/music/tracker.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PLAYED_ROWS = 1 << 17, WHOLE_TEMPO = 150, DEFAULT_SPEED = 6, STEP_PER_TEMPO = 24 };
enum { LONGEST_SOUND_MINUTES = 60, FRAMES_A_MINUTE = 3600 };

typedef struct {
    int32_t speed, tempo, groove, groove_step;
} Pace;

typedef struct {
    Pace pace;        // before the row
    uint32_t earlier; // one more than the visit before this of the same row, or 0
} Visit;

typedef struct {
    Track *track;
    Pace pace;
    Macro *grooves[TRACKER_LIMIT]; // those that have been read
    int32_t jump, skip;            // of the current row
    bool stops;
} Player;

const Cell *track_cell(const Track *track, PlayedRow row, uint32_t channel) {
    static const Cell empty = {ABSENT, ABSENT, .volume = ABSENT};
    const Row *pattern = track->patterns[track->positions[row.position].patterns[channel]];
    return pattern && channel < pattern[row.row].count ? &pattern[row.row].cells[channel] : &empty;
}

void track_lose(Track *track, const char *what, PlayedRow row, uint32_t channel) {
    for (uint32_t i = 0; i < track->losses.count; i++)
        if (strcmp(track->losses.items[i].what, what) == 0)
            return;
    SongLoss loss = {.position = row.position, .row = row.row, .channel = (uint8_t)channel};
    snprintf(loss.what, sizeof loss.what, "%s", what);
    if (track->losses.count < MOST_LOSSES)
        VECTOR_PUSH(track->c->scratch, track->losses, loss);
}

// An undefined groove changes nothing.
static bool select_groove(Player *p, int32_t index) {
    if (!p->grooves[index]) {
        p->grooves[index] = ARENA_NEW(p->track->c->scratch, Macro);
        if (!track_groove(p->track, (uint32_t)index, p->grooves[index]))
            return false;
    }
    if (p->grooves[index]->count) {
        p->pace.groove = index;
        p->pace.groove_step = 0;
    }
    return true;
}

static bool obey(Player *p, Effect effect) {
    int32_t value = effect.value, at_least_one = value ? value : 1;
    switch (effect.letter) {
    case 'B': p->jump = value; break;
    case 'C': p->stops = true; break;
    case 'D': p->skip = value; break;
    case 'O': return select_groove(p, value);
    case 'F':
        if (value < p->track->split || !p->track->tempo)
            p->pace = (Pace){at_least_one, p->pace.tempo, ABSENT, 0};
        else
            p->pace.tempo = at_least_one;
        break;
    default: break;
    }
    return true;
}

static bool play_row(Player *p, PlayedRow *row) {
    p->jump = p->skip = ABSENT;
    for (uint32_t channel = 0; channel < p->track->channel_count; channel++) {
        const Cell *cell = track_cell(p->track, *row, channel);
        for (uint32_t i = 0; i < cell->effect_count; i++)
            if (!obey(p, cell->effects[i]))
                return false;
    }
    Pace *pace = &p->pace;
    if (pace->groove != ABSENT) {
        const Macro *groove = p->grooves[pace->groove];
        pace->speed = groove->values[pace->groove_step];
        pace->groove_step = (pace->groove_step + 1) % (int32_t)groove->count;
    }
    // A row lasts at least a frame, and the clock neither runs up a debt nor stands still.
    int32_t rate = STEP_PER_TEMPO * pace->tempo, step = rate / pace->speed;
    row->remainder = (uint8_t)(rate % pace->speed);
    int32_t refill = CLOCK_REFILL - row->remainder;
    row->step = (uint16_t)(step > refill ? refill : step ? step : 1);
    return true;
}

static uint8_t at_most(int32_t value, int32_t most) {
    return (uint8_t)(value < most ? value : most);
}

static PlayedRow row_after(const Player *p, PlayedRow row) {
    const Track *track = p->track;
    if (p->jump != ABSENT)
        return (PlayedRow){.position = at_most(p->jump, (int32_t)track->position_count - 1)};
    if (p->skip == ABSENT && row.row + 1 < track->row_count)
        return (PlayedRow){row.position, .row = (uint8_t)(row.row + 1)};
    return (PlayedRow){(uint8_t)((row.position + 1U) % track->position_count),
                       .row = p->skip == ABSENT ? 0 : at_most(p->skip, track->row_count - 1)};
}

// Follows the visits of one row back from `latest`, to that at this pace. Both count from 1.
static uint32_t find_visit(const Visit *visits, uint32_t latest, Pace pace) {
    while (visits && latest && memcmp(&visits[latest - 1].pace, &pace, sizeof pace) != 0)
        latest = visits[latest - 1].earlier;
    return latest;
}

static void count_frames(Timeline *timeline) {
    int32_t clock = 0;
    for (uint32_t i = 0; i < timeline->rows.count; i++) {
        PlayedRow *row = &timeline->rows.items[i];
        row->frame = timeline->frame_count;
        clock += CLOCK_REFILL - row->remainder;
        int32_t frames = clock > 0 ? (clock + row->step - 1) / row->step : 1;
        clock -= frames * row->step;
        timeline->frame_count += (uint32_t)frames;
    }
}

bool timeline_play(Track *track, Timeline *timeline) {
    Arena *arena = track->c->scratch;
    Player p = {track, .pace = {track->starts_in_groove ? DEFAULT_SPEED : track->speed,
                                track->tempo ? track->tempo : WHOLE_TEMPO, ABSENT, 0}};
    if (track->starts_in_groove && !select_groove(&p, track->speed))
        return false;
    size_t row_count = (size_t)track->row_count;
    uint32_t *latest = ARENA_ARRAY(arena, uint32_t, track->position_count * row_count);
    VECTOR(Visit) visits = {0};
    uint32_t same = 0;
    for (PlayedRow row = {0}; track->position_count && !p.stops; row = row_after(&p, row)) {
        uint32_t *last = &latest[row.position * row_count + row.row];
        if (*last && track->is_sound)
            break;
        same = find_visit(visits.items, *last, p.pace);
        if (same)
            break;
        if (visits.count == MOST_PLAYED_ROWS)
            return conversion_fail(track->c, E_ASSET_SIZE, "select the groove again where it loops",
                                   "song `%s` plays over %d rows before it repeats exactly",
                                   track->name, MOST_PLAYED_ROWS);
        VECTOR_PUSH(arena, visits, (Visit){p.pace, *last});
        *last = visits.count;
        if (!play_row(&p, &row))
            return false;
        VECTOR_PUSH(arena, timeline->rows, row);
    }
    timeline->loop = same ? same - 1 : timeline->rows.count;
    count_frames(timeline);
    return !track->is_sound || timeline->frame_count <= LONGEST_SOUND_MINUTES * FRAMES_A_MINUTE ||
           conversion_fail(track->c, E_ASSET_SIZE, "end it with `C00`, or make it a `nes_music`",
                           "sound `%s` lasts over %d minutes", track->name, LONGEST_SOUND_MINUTES);
}
