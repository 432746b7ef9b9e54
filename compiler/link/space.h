// space.h: the free addresses of one memory, handed out lowest first.
#pragma once
#include "compiler/base/arena.h"

#include <stdbool.h>

enum { PAGE_SIZE = 256, MOST_HOT_SPANS = 8 };

typedef struct {
    uint32_t start, end;
} Range;

// Bytes of an object, from `first` to `last`, that cost `weight` if a page boundary parts them.
typedef struct {
    uint32_t first, last;
    float weight;
} HotSpan;

typedef struct {
    uint32_t size, alignment;
    Range within;
    HotSpan spans[MOST_HOT_SPANS];
    uint32_t span_count;
} Wish;

typedef struct {
    Arena *arena;
    VECTOR(Range) free; // in order
} Space;

Space space_new(Arena *arena, Range range);
// Removes `range`, which need not be free.
void space_reserve(Space *space, Range range);
uint32_t space_free_bytes(const Space *space, Range within);

// Keeps the span if it is among the heaviest.
void wish_add_span(Wish *wish, HotSpan span);
// Takes the lowest of the places that part the least weight. False if there is no room.
bool space_take(Space *space, const Wish *wish, uint32_t *address);
