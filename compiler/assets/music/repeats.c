// repeats.c: replaces runs of events that a stream has had before by REPEAT.
//
// A run can only repeat events that are written out one after the other, so taking a short run
// spoils longer ones. The greedy search is tried with several shortest lengths, and the best kept.
#include "compiler/assets/music/tracker.h"

#include <string.h>
#include <zlib.h>

enum { BUCKETS = 1 << 10, MOST_TRIES = 48, LONGEST_RUN = 255, REPEAT_SIZE = 4, CLOCK_SIZE = 4 };

typedef struct {
    uint32_t source, count, size; // in events, events and bytes; no count for a written event
} Run;

typedef struct {
    const Events *events;
    uint16_t *buckets; // by event: that of the pair that it starts
    uint32_t *earlier; // by written event: one more than the one before it in its bucket
    bool *is_written;
    Run *runs; // by the event that each starts at
} Packer;

static uint32_t start_of(const Events *events, uint32_t event) {
    return event ? events->ends.items[event - 1] : 0;
}

static Bytes bytes_of(const Events *events, uint32_t first, uint32_t count) {
    uint32_t start = start_of(events, first);
    return (Bytes){events->bytes.items + start, start_of(events, first + count) - start};
}

static Run measure(const Packer *p, uint32_t source, uint32_t at) {
    const Events *events = p->events;
    uint32_t end = at < events->loop ? events->loop : events->ends.count;
    Run run = {.source = source};
    for (; run.count < LONGEST_RUN && at + run.count < end && p->is_written[source + run.count];
         run.count++) {
        Bytes had = bytes_of(events, source + run.count, 1);
        Bytes wanted = bytes_of(events, at + run.count, 1);
        if (had.size != wanted.size || memcmp(had.data, wanted.data, had.size) != 0)
            break;
        run.size += (uint32_t)had.size;
    }
    return run;
}

// Fills `runs`, and gives the size of the result.
static uint32_t find_runs(const Packer *p, uint32_t shortest) {
    uint32_t latest[BUCKETS] = {0}, count = p->events->ends.count, size = 0;
    memset(p->is_written, 0, count);
    for (uint32_t at = 0; at < count;) {
        Run best = {0};
        uint32_t *bucket = &latest[p->buckets[at]];
        for (uint32_t i = *bucket, tries = 0; i && tries < MOST_TRIES; tries++) {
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
            p->earlier[at] = *bucket;
            size += (uint32_t)bytes_of(p->events, at, 1).size;
            *bucket = ++at;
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
            write_event(arena, bytes_of(events, at++, 1), parts);
        }
    }
    if (events->loop < count)
        write_jump(arena, stream, CODE_JUMP, offsets[events->loop]);
    else
        bytes_add(arena, stream, CODE_END);
}

void repeats_pack(Arena *arena, const Events *events, SongParts *parts) {
    static const uint32_t shortest[] = {6, 10, 16, 28, 64};
    uint32_t count = events->ends.count, best = 0, best_size = UINT32_MAX;
    Packer p = {events, ARENA_ARRAY(arena, uint16_t, count), ARENA_ARRAY(arena, uint32_t, count),
                ARENA_ARRAY(arena, bool, count), ARENA_ARRAY(arena, Run, count)};
    for (uint32_t i = 0; i + 1 < count; i++) {
        Bytes pair = bytes_of(events, i, 2);
        p.buckets[i] = (uint16_t)(crc32_z(0, pair.data, pair.size) % BUCKETS);
    }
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
