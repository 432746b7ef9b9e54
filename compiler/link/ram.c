// ram.c: addresses for variables and overlays, around the stack and the `absolute` variables.
// If the fastest layout does not fit, speed gives way step by step.
#include "compiler/link/frames.h"

typedef enum {
    PACK_FAST,  // the best choice of zero page, and arrays within pages
    PACK_DENSE, // no padding
    PACK_TIGHT, // zero page only where it is needed, and each free range as full as can be
} Packing;

static const Range ZERO_PAGE = {0, PAGE_SIZE};

// Something that needs addresses of its own: an object, or if that is 0 an overlay.
typedef struct {
    ObjectId object;
    uint32_t size;
    uint32_t *address;
    bool is_placed;
} Piece;

typedef VECTOR(Piece) Pieces;

static Space free_ram(const Linker *l) {
    Space space = space_new(l->scratch, (Range){0, ram_end(l)});
    space_reserve(&space, l->stack);
    for (uint32_t i = 0; i < l->claimed.count; i++)
        space_reserve(&space, l->claimed.items[i]);
    return space;
}

// The aligned come first, and then the largest.
static Pieces list_pieces(Linker *l, ObjectList ram, bool in_zero_page) {
    Pieces pieces = {0};
    bool has_overlays = false;
    for (uint32_t i = 0; i <= ram.count; i++) {
        ObjectId id = i < ram.count ? ram.items[i] : 0;
        Placed *placed = &l->placed[id];
        uint32_t overlay_size = l->overlays[THREAD_MAIN][in_zero_page].size;
        if (!has_overlays && l->objects[id].alignment <= 1 && placed->size <= overlay_size) {
            for (Thread thread = 0; thread < THREAD_COUNT; thread++) {
                Overlay *overlay = &l->overlays[thread][in_zero_page];
                VECTOR_PUSH(l->scratch, pieces,
                            (Piece){0, overlay->size, &overlay->address, false});
            }
            has_overlays = true;
        }
        if (id && placed->wants_zero_page == in_zero_page && !object_is_overlaid(l, id))
            VECTOR_PUSH(l->scratch, pieces, (Piece){id, placed->size, &placed->address, false});
    }
    return pieces;
}

static bool place_piece(const Linker *l, Space *space, Piece *piece, Range within, bool may_pad) {
    Wish wish = {
        .size = piece->size, .alignment = l->objects[piece->object].alignment, .within = within};
    if (may_pad && piece->object)
        wish_whole_columns(l, piece->object, &wish);
    *piece->address = 0;
    piece->is_placed = !piece->size || space_take(space, &wish, piece->address);
    return piece->is_placed;
}

// Fills `range` with the unplaced pieces whose sizes come nearest to its own.
static void fill_range(const Linker *l, Space *space, Pieces pieces, Range range) {
    uint32_t room = range.end - range.start;
    uint32_t *last = ARENA_ARRAY(l->scratch, uint32_t, room + 1); // of a set of that size, plus one
    for (uint32_t i = 0; i < pieces.count && !last[room]; i++) {
        uint32_t size = pieces.items[i].size;
        for (uint32_t sum = room; !pieces.items[i].is_placed && size && sum >= size; sum--)
            if (!last[sum] && (sum == size || last[sum - size]))
                last[sum] = i + 1;
    }
    while (room && !last[room])
        room--;
    for (; room; room -= pieces.items[last[room] - 1].size)
        place_piece(l, space, &pieces.items[last[room] - 1], range, false);
}

// Leaves the largest range, which takes whatever remains.
static void fill_smaller_ranges(const Linker *l, Space *space, Pieces pieces) {
    uint32_t count = space->free.count, largest = 0;
    if (!count)
        return;
    Range *ranges = arena_copy(l->scratch, space->free.items, count * sizeof(Range));
    for (uint32_t i = 1; i < count; i++)
        if (ranges[i].end - ranges[i].start > ranges[largest].end - ranges[largest].start)
            largest = i;
    for (uint32_t i = 0; i < count; i++)
        if (i != largest)
            fill_range(l, space, pieces, ranges[i]);
}

static bool place_outside(Linker *l, Space *space, Pieces pieces, Packing packing) {
    Range anywhere = {0, ram_end(l)}, above_stack = {l->stack.end, ram_end(l)};
    uint32_t i = 0;
    for (; i < pieces.count && l->objects[pieces.items[i].object].alignment > 1; i++)
        if (!place_piece(l, space, &pieces.items[i], above_stack, false) &&
            !place_piece(l, space, &pieces.items[i], anywhere, false))
            return false;
    if (packing != PACK_FAST)
        fill_smaller_ranges(l, space, pieces);
    for (; i < pieces.count; i++)
        if (!pieces.items[i].is_placed &&
            !place_piece(l, space, &pieces.items[i], anywhere, packing == PACK_FAST))
            return false;
    return true;
}

static uint32_t bytes_of(Pieces pieces) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < pieces.count; i++)
        bytes += pieces.items[i].size;
    return bytes < UINT32_MAX / 2 ? (uint32_t)bytes : UINT32_MAX / 2;
}

static bool try_packing(Linker *l, ObjectList ram, Packing packing) {
    Space space = free_ram(l);
    uint32_t room = space_free_bytes(&space, (Range){0, ram_end(l)});
    uint32_t zero_page_room = space_free_bytes(&space, ZERO_PAGE);
    bool is_last = packing == PACK_TIGHT;
    frames_choose_zero_page(l, ram, is_last ? 0 : zero_page_room);
    frames_overlay(l, ram);
    Pieces inside = list_pieces(l, ram, true), outside = list_pieces(l, ram, false);
    l->ram_used = bytes_of(inside) + bytes_of(outside);

    for (uint32_t i = 0; i < inside.count; i++) {
        Piece *piece = &inside.items[i];
        if (place_piece(l, &space, piece, ZERO_PAGE, false))
            continue;
        if (is_last)
            overflow_zero_page(l, bytes_of(inside), zero_page_room);
        return false;
    }
    if (l->ram_used > room || !place_outside(l, &space, outside, packing)) {
        if (is_last)
            overflow_ram(l, l->ram_used, room);
        return false;
    }
    l->zero_page_used = PAGE_SIZE - space_free_bytes(&space, ZERO_PAGE);
    l->ram_used += ram_end(l) - (l->stack.end - l->stack.start) - room;
    return true;
}

bool ram_place(Linker *l) {
    ObjectList ram = {0};
    float *rank = ARENA_ARRAY(l->scratch, float, l->image->objects.count);
    FOR_EACH_OBJECT (id, l->linked) {
        const Object *object = &l->objects[id];
        if (!object_in_ram(object))
            continue;
        rank[id] = (float)object->size + (object->alignment > 1 ? (float)UINT32_MAX : 0);
        VECTOR_PUSH(l->scratch, ram, id);
    }
    objects_sort(l, &ram, rank);
    if (!try_packing(l, ram, PACK_FAST) && !try_packing(l, ram, PACK_DENSE) &&
        !try_packing(l, ram, PACK_TIGHT))
        return false;
    FOR_EACH_OBJECT (id, ram) {
        if (!object_is_overlaid(l, id))
            continue;
        Thread thread = l->objects[l->objects[id].owner].code->thread;
        l->placed[id].address += l->overlays[thread][l->placed[id].wants_zero_page].address;
    }
    return true;
}
