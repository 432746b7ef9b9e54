// space.c: first fit over a short list of free ranges. Padding stays free for smaller objects.
#include "compiler/link/space.h"

#include <math.h>
#include <string.h>

Space space_new(Arena *arena, Range range) {
    Space space = {.arena = arena};
    VECTOR_PUSH(arena, space.free, range);
    return space;
}

static Range overlap(Range a, Range b) {
    Range both = {a.start > b.start ? a.start : b.start, a.end < b.end ? a.end : b.end};
    return both.start < both.end ? both : (Range){0, 0};
}

// Cuts `part` out of the free range `i`, which holds it.
static void cut(Space *space, uint32_t i, Range part) {
    Range whole = space->free.items[i];
    uint32_t later = space->free.count - i - 1;
    if (part.start > whole.start && part.end < whole.end) {
        VECTOR_PUSH(space->arena, space->free, whole);
        Range *at = &space->free.items[i];
        memmove(at + 2, at + 1, later * sizeof *at);
        at[0].end = part.start;
        at[1] = (Range){part.end, whole.end};
    } else if (part.start > whole.start) {
        space->free.items[i].end = part.start;
    } else if (part.end < whole.end) {
        space->free.items[i].start = part.end;
    } else {
        memmove(&space->free.items[i], &space->free.items[i + 1], later * sizeof whole);
        space->free.count--;
    }
}

void space_reserve(Space *space, Range range) {
    for (uint32_t i = space->free.count; i-- > 0;) {
        Range part = overlap(space->free.items[i], range);
        if (part.end)
            cut(space, i, part);
    }
}

uint32_t space_free_bytes(const Space *space, Range within) {
    uint32_t bytes = 0;
    for (uint32_t i = 0; i < space->free.count; i++) {
        Range part = overlap(space->free.items[i], within);
        bytes += part.end - part.start;
    }
    return bytes;
}

void wish_add_span(Wish *wish, HotSpan span) {
    if (wish->span_count < MOST_HOT_SPANS) {
        wish->spans[wish->span_count++] = span;
        return;
    }
    HotSpan *lightest = wish->spans;
    for (uint32_t i = 1; i < MOST_HOT_SPANS; i++)
        if (wish->spans[i].weight < lightest->weight)
            lightest = &wish->spans[i];
    if (span.weight > lightest->weight)
        *lightest = span;
}

static float parted_weight(const Wish *wish, uint32_t address) {
    float weight = 0;
    for (const HotSpan *span = wish->spans; span < wish->spans + wish->span_count; span++)
        if ((address + span->first) / PAGE_SIZE != (address + span->last) / PAGE_SIZE)
            weight += span->weight;
    return weight;
}

static uint32_t round_up(uint32_t value, uint32_t unit) {
    return unit > 1 ? (value + unit - 1) / unit * unit : value;
}

typedef struct {
    uint32_t range, address;
    float weight;
} Place;

static void consider(const Wish *wish, Place place, uint32_t end, Place *best) {
    place.address = round_up(place.address, wish->alignment);
    if (place.address + wish->size > end)
        return;
    place.weight = parted_weight(wish, place.address);
    if (place.weight < best->weight ||
        (place.weight == best->weight && place.address < best->address))
        *best = place;
}

bool space_take(Space *space, const Wish *wish, uint32_t *address) {
    Place best = {.weight = INFINITY};
    for (uint32_t i = 0; i < space->free.count && best.weight > 0; i++) {
        if (space->free.items[i].end - space->free.items[i].start < wish->size)
            continue;
        Range room = overlap(space->free.items[i], wish->within);
        if (!room.end)
            continue;
        consider(wish, (Place){i, room.start, 0}, room.end, &best);
        // Moving up helps only at the moment when some span starts a page.
        for (uint32_t s = 0; s < wish->span_count && best.weight > 0; s++) {
            uint32_t first = wish->spans[s].first;
            consider(wish, (Place){i, round_up(room.start + first, PAGE_SIZE) - first, 0}, room.end,
                     &best);
        }
    }
    if (best.weight == INFINITY)
        return false;
    if (wish->size)
        cut(space, best.range, (Range){best.address, best.address + wish->size});
    *address = best.address;
    return true;
}
