// frames.c: a routine's frame starts where the deepest of its callers' ends, so routines that are
// never active together share bytes. Each thread has one such overlay in zero page and one outside.
//
// Zero page goes to objects in order of gain per byte. What a frame adds to its overlay depends on
// the other frames, so the longest prefix of that order that fits is found by bisection.
#include "compiler/link/frames.h"

#include <string.h>

enum {
    MOST_ROUNDS = 6,       // of bisection, each ended by one object that does not fit
    MOST_SHARING = 8,      // routines that are credited with sharing a byte of an overlay
    LARGEST_FAVOURED = 32, // bytes of an object that gets zero page for the interrupt's sake
};

// One overlay for each thread. The arrays are indexed by the routine's ObjectId.
typedef struct {
    Linker *l;
    uint32_t *own, *base;
    uint32_t sizes[THREAD_COUNT];
    uint32_t variable_bytes;
} Layout;

// `sign` is 1 to add the object, and -1 to take it away.
static void count_object(Layout *layout, ObjectId id, int sign) {
    const Linker *l = layout->l;
    *(object_is_overlaid(l, id) ? &layout->own[l->objects[id].owner] : &layout->variable_bytes) +=
        (uint32_t)sign * l->placed[id].size;
}

// Starts with the objects that do or do not want zero page.
static Layout layout_new(Linker *l, ObjectList ram, bool in_zero_page) {
    uint32_t count = l->image->objects.count;
    Layout layout = {.l = l,
                     .own = ARENA_ARRAY(l->scratch, uint32_t, count),
                     .base = ARENA_ARRAY(l->scratch, uint32_t, count)};
    FOR_EACH_OBJECT (id, ram)
        count_object(&layout, id, l->placed[id].wants_zero_page == in_zero_page);
    return layout;
}

// Returns the bytes that all take.
static uint32_t lay_out(Layout *layout) {
    const Linker *l = layout->l;
    memset(layout->sizes, 0, sizeof layout->sizes);
    FOR_EACH_OBJECT (id, l->callees_first)
        layout->base[id] = 0;
    for (uint32_t i = l->callees_first.count; i-- > 0;) {
        ObjectId id = l->callees_first.items[i];
        const Placed *placed = &l->placed[id];
        uint32_t end = layout->base[id] + layout->own[id];
        for (uint32_t e = 0; e < placed->edge_count; e++) {
            uint32_t *base = &layout->base[l->edges.items[placed->first_edge + e]];
            *base = end > *base ? end : *base;
        }
        const Code *code = l->objects[id].code;
        if (code && end > layout->sizes[code->thread])
            layout->sizes[code->thread] = end;
    }
    return layout->variable_bytes + layout->sizes[THREAD_MAIN] + layout->sizes[THREAD_INTERRUPT];
}

void frames_overlay(Linker *l, ObjectList ram) {
    for (int in_zero_page = 0; in_zero_page < 2; in_zero_page++) {
        Layout layout = layout_new(l, ram, in_zero_page);
        lay_out(&layout);
        for (Thread thread = 0; thread < THREAD_COUNT; thread++)
            l->overlays[thread][in_zero_page].size = layout.sizes[thread];
        FOR_EACH_OBJECT (id, ram) {
            Placed *placed = &l->placed[id];
            if (placed->wants_zero_page == in_zero_page && object_is_overlaid(l, id)) {
                placed->address = layout.base[l->objects[id].owner];
                layout.base[l->objects[id].owner] += placed->size;
            }
        }
    }
}

// Changes the choice from the first `before` of `list` to the first `count`, and lays that out.
static uint32_t choose(Layout *layout, ObjectList list, uint32_t before, uint32_t count) {
    bool adds = count > before;
    for (uint32_t i = adds ? before : count; i < (adds ? count : before); i++) {
        layout->l->placed[list.items[i]].wants_zero_page = adds;
        count_object(layout, list.items[i], adds ? 1 : -1);
    }
    return lay_out(layout);
}

// `layout` has all the candidates in zero page.
static void sort_candidates(const Layout *layout, ObjectList *candidates) {
    const Linker *l = layout->l;
    float frame_bytes = 0;
    FOR_EACH_OBJECT (id, l->callees_first)
        frame_bytes += (float)layout->own[id];
    float sharing =
        frame_bytes / (float)(1 + layout->sizes[THREAD_MAIN] + layout->sizes[THREAD_INTERRUPT]);
    sharing = sharing < 1 ? 1 : sharing > MOST_SHARING ? MOST_SHARING : sharing;

    float *worth = ARENA_ARRAY(l->scratch, float, l->image->objects.count);
    FOR_EACH_OBJECT (id, *candidates) {
        const Placed *placed = &l->placed[id];
        worth[id] = (placed->zero_page_gain + placed->crossing_cost / PAGE_SIZE) /
                    (float)(placed->size + !placed->size);
        if (object_is_overlaid(l, id))
            worth[id] *= sharing;
        if (placed->speeds_interrupt && placed->size <= LARGEST_FAVOURED)
            worth[id] *= 1e6F;
    }
    objects_sort(l, candidates, worth);
}

// Chooses the longest prefix of `candidates` that fits, and removes it and the next one.
static uint32_t choose_prefix(Layout *layout, ObjectList *candidates, uint32_t room) {
    uint32_t fits = 0, fails = candidates->count + 1, chosen = 0;
    while (fails - fits > 1) {
        uint32_t middle = (fits + fails) / 2;
        *(choose(layout, *candidates, chosen, middle) <= room ? &fits : &fails) = middle;
        chosen = middle;
    }
    uint32_t used = choose(layout, *candidates, chosen, fits);
    uint32_t done = fits < candidates->count ? fits + 1 : fits;
    candidates->items += done;
    candidates->count -= done;
    return used;
}

static void drop_larger(const Linker *l, ObjectList *candidates, uint32_t size) {
    uint32_t kept = 0;
    FOR_EACH_OBJECT (id, *candidates)
        if (l->placed[id].size <= size || object_is_overlaid(l, id))
            candidates->items[kept++] = id;
    candidates->count = kept;
}

// Adds the frames that fit beside the deepest chain, and so cost nothing. Callees choose first.
static void fill_slack(Layout *layout, ObjectList candidates) {
    const Linker *l = layout->l;
    uint32_t count = l->image->objects.count;
    // Each routine's frames, best first: `next` of the routine is its first.
    ObjectId *next = ARENA_ARRAY(l->scratch, ObjectId, count);
    uint32_t *below = ARENA_ARRAY(l->scratch, uint32_t, count);
    for (uint32_t i = candidates.count; i-- > 0;) {
        ObjectId id = candidates.items[i];
        if (object_is_overlaid(l, id) && !l->placed[id].wants_zero_page) {
            next[id] = next[l->objects[id].owner];
            next[l->objects[id].owner] = id;
        }
    }
    FOR_EACH_OBJECT (id, l->callees_first) {
        const Placed *placed = &l->placed[id];
        for (uint32_t e = 0; e < placed->edge_count; e++) {
            uint32_t callee = below[l->edges.items[placed->first_edge + e]];
            below[id] = callee > below[id] ? callee : below[id];
        }
        below[id] += layout->own[id];
        for (ObjectId frame = next[id]; frame; frame = next[frame]) {
            uint32_t size = l->placed[frame].size;
            if (layout->base[id] + below[id] + size <= layout->sizes[l->objects[id].code->thread]) {
                l->placed[frame].wants_zero_page = true;
                below[id] += size;
            }
        }
    }
}

uint32_t frames_choose_zero_page(Linker *l, ObjectList ram, uint32_t room) {
    ObjectList candidates = {0};
    FOR_EACH_OBJECT (id, ram) {
        Placed *placed = &l->placed[id];
        placed->wants_zero_page = placed->needs_zero_page;
        if (!placed->needs_zero_page && placed->size <= room && l->objects[id].alignment <= 1)
            VECTOR_PUSH(l->scratch, candidates, id);
    }
    Layout layout = layout_new(l, ram, true);
    uint32_t used = choose(&layout, candidates, 0, candidates.count);
    if (used <= room)
        return used;

    sort_candidates(&layout, &candidates);
    used = choose(&layout, candidates, candidates.count, 0);
    ObjectList left = candidates;
    if (left.count)
        left.items = arena_copy(l->scratch, left.items, left.count * sizeof(ObjectId));
    for (int round = 0; round < MOST_ROUNDS && used < room && left.count; round++) {
        drop_larger(l, &left, room - used);
        used = choose_prefix(&layout, &left, room);
    }
    fill_slack(&layout, candidates);
    return used;
}
