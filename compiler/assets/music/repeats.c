// repeats.c: replaces runs of events that a stream has had before by REPEAT.
//
// A run can only repeat events that are written out one after the other, so taking a short run
// spoils longer ones. The greedy search is tried with several shortest lengths, and the best kept.
// Only events that start alike for the least of those lengths are ever compared.
#include "compiler/assets/music/tracker.h"

#include "compiler/base/table.h"

#include <string.h>

enum { SHORTEST_RUN = 6, MOST_TRIES = 48, LONGEST_RUN = 255, REPEAT_SIZE = 4, CLOCK_SIZE = 4 };

typedef struct {
    uint32_t source, count, size; // in events, events and bytes; no count for a written event
} Run;

typedef struct {
    const Events *events;
    uint32_t *leaders; // by event: the first one from which the same SHORTEST_RUN bytes follow
    uint32_t *latest;  // by leader: one more than the last written event that it leads
    uint32_t *earlier; // by written event: the same for the one before it
    bool *is_written;
    Run *runs; // by the event that each starts at
} Packer;

static Bytes bytes_of(const Events *events, uint32_t event) {
    uint32_t start = events_start(events, event);
    return (Bytes){events->bytes.items + start, events->ends.items[event] - start};
}

static uint32_t *find_leaders(Arena *arena, const Events *events) {
    uint32_t *leaders = ARENA_ARRAY(arena, uint32_t, events->ends.count);
    Table known = {0};
    for (uint32_t i = 0; i < events->ends.count; i++) {
        uint32_t start = events_start(events, i), left = events->bytes.count - start;
        Bytes opening = {events->bytes.items + start, left < SHORTEST_RUN ? left : SHORTEST_RUN};
        uint32_t found = table_get(&known, 0, opening);
        if (!found)
            table_put(arena, &known, 0, opening, i + 1);
        leaders[i] = found ? found - 1 : i;
    }
    return leaders;
}

static Run measure(const Packer *p, uint32_t source, uint32_t at) {
    const Events *events = p->events;
    uint32_t end = at < events->loop ? events->loop : events->ends.count;
    Run run = {.source = source};
    for (; run.count < LONGEST_RUN && at + run.count < end && p->is_written[source + run.count];
         run.count++) {
        Bytes had = bytes_of(events, source + run.count);
        Bytes wanted = bytes_of(events, at + run.count);
        if (had.size != wanted.size || memcmp(had.data, wanted.data, had.size) != 0)
            break;
        run.size += (uint32_t)had.size;
    }
    return run;
}

// Fills `runs`, and gives the size of the result.
static uint32_t find_runs(const Packer *p, uint32_t shortest) {
    uint32_t count = p->events->ends.count, size = 0;
    memset(p->latest, 0, count * sizeof *p->latest);
    memset(p->is_written, 0, count);
    for (uint32_t at = 0; at < count;) {
        Run best = {0};
        uint32_t *latest = &p->latest[p->leaders[at]];
        for (uint32_t i = *latest, tries = 0; i && tries < MOST_TRIES; tries++) {
            Run run = measure(p, i - 1, at);
            best = run.size > best.size ? run : best;
            i = p->earlier[i - 1];
        }
        if (best.size >= shortest) {
            p->runs[at] = best;
            size += REPEAT_SIZE;
            at += best.count;
        } else {
            p->runs[at] = (Run){0};
            p->is_written[at] = true;
            p->earlier[at] = *latest;
            size += (uint32_t)bytes_of(p->events, at).size;
            *latest = ++at;
        }
    }
    return size;
}

static void write_event(Arena *arena, Bytes event, SongParts *parts) {
    for (size_t at = 0; at < event.size;) {
        uint8_t code = event.data[at];
        bool has_operand = code >= CODE_INSTRUMENT && code < CODE_DURATION;
        if (code == CODE_INSTRUMENT)
            VECTOR_PUSH(arena, parts->operands, (uint16_t)(parts->streams.count + 1));
        for (size_t end = at + (code == CODE_CLOCK ? CLOCK_SIZE : 1U + has_operand); at < end; at++)
            bytes_add(arena, &parts->streams, event.data[at]);
    }
}

static void write_jump(Arena *arena, ByteList *stream, uint8_t code, uint32_t target) {
    uint32_t delta = target - stream->count;
    bytes_add(arena, stream, code);
    bytes_add_word(arena, stream, delta);
}

static void write_stream(Arena *arena, const Packer *p, SongParts *parts) {
    const Events *events = p->events;
    ByteList *stream = &parts->streams;
    uint32_t count = events->ends.count, *offsets = ARENA_ARRAY(arena, uint32_t, count);
    for (uint32_t at = 0; at < count;) {
        Run run = p->runs[at];
        offsets[at] = stream->count;
        if (run.count) {
            write_jump(arena, stream, CODE_REPEAT, offsets[run.source]);
            bytes_add(arena, stream, run.count);
            parts->song->uses[CODE_REPEAT] = true;
            at += run.count;
        } else {
            write_event(arena, bytes_of(events, at++), parts);
        }
    }
    if (events->loop < count)
        write_jump(arena, stream, CODE_JUMP, offsets[events->loop]);
    else
        bytes_add(arena, stream, CODE_END);
}

void repeats_pack(Arena *arena, const Events *events, SongParts *parts) {
    static const uint32_t shortest[] = {SHORTEST_RUN, 10, 16, 28, 64};
    uint32_t count = events->ends.count, best = 0, best_size = UINT32_MAX;
    Packer p = {.events = events,
                .leaders = find_leaders(arena, events),
                .latest = ARENA_ARRAY(arena, uint32_t, count),
                .earlier = ARENA_ARRAY(arena, uint32_t, count),
                .is_written = ARENA_ARRAY(arena, bool, count),
                .runs = ARENA_ARRAY(arena, Run, count)};
    for (size_t i = 0; i < COUNT_OF(shortest); i++) {
        uint32_t size = find_runs(&p, shortest[i]);
        if (size < best_size) {
            best = shortest[i];
            best_size = size;
        }
    }
    find_runs(&p, best);
    write_stream(arena, &p, parts);
}
