// arena.c: a list of chunks, each up to twice the last. Unused bytes are poisoned for ASan.
#include "compiler/base/arena.h"

#include <stdlib.h>
#include <string.h>

#if defined(__has_feature)
#if __has_feature(address_sanitizer)
#define POISONING
#endif
#endif
#if defined(__SANITIZE_ADDRESS__) || defined(POISONING)
#include <sanitizer/asan_interface.h>
enum { RED_ZONE = 16 };
#else
#define ASAN_POISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
#define ASAN_UNPOISON_MEMORY_REGION(start, size) ((void)(start), (void)(size))
enum { RED_ZONE = 0 };
#endif

enum { ALIGNMENT = 8, FIRST_CHUNK = 96 << 10, LARGEST_CHUNK = 4 << 20 };

struct ArenaChunk {
    ArenaChunk *previous;
    size_t size;
    char bytes[];
};

static _Noreturn void run_out(const Arena *arena) {
    if (arena->exhausted)
        longjmp(*arena->exhausted, 1);
    abort();
}

static ArenaChunk *find_chunk(Arena *arena, size_t needed) {
    for (ArenaChunk **link = &arena->spare; *link; link = &(*link)->previous) {
        ArenaChunk *chunk = *link;
        if (chunk->size >= needed) {
            *link = chunk->previous;
            return chunk;
        }
    }
    size_t size = arena->held < FIRST_CHUNK ? FIRST_CHUNK : arena->held;
    size = size > LARGEST_CHUNK ? LARGEST_CHUNK : size;
    size = size < needed ? needed : size;
    if (arena->limit && arena->held + size > arena->limit)
        run_out(arena);
    ArenaChunk *chunk = malloc(sizeof *chunk + size);
    if (!chunk)
        run_out(arena);
    chunk->size = size;
    arena->held += size;
    ASAN_POISON_MEMORY_REGION(chunk->bytes, size);
    return chunk;
}

void *arena_take(Arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        run_out(arena);
    size_t padded = (size + RED_ZONE + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (!arena->chunk || padded > (size_t)(arena->end - arena->next)) {
        ArenaChunk *chunk = find_chunk(arena, padded);
        chunk->previous = arena->chunk;
        arena->chunk = chunk;
        arena->next = chunk->bytes;
        arena->end = chunk->bytes + chunk->size;
    }
    void *memory = arena->next;
    arena->next += padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_zeroed(Arena *arena, size_t size) {
    return memset(arena_take(arena, size), 0, size);
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_take(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(Arena *arena, const char *text, size_t length) {
    char *copy = arena_take(arena, length + 1);
    if (length)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

void *arena_reserve(Arena *arena, void *items, uint32_t count, uint32_t *capacity, uint32_t extra,
                    size_t item_size) {
    if (extra <= *capacity - count)
        return items;
    if (extra > UINT32_MAX - count)
        run_out(arena);
    *capacity = count + extra;
    void *grown = arena_take(arena, *capacity * item_size);
    if (count) {
        memcpy(grown, items, count * item_size);
        ASAN_POISON_MEMORY_REGION(items, count * item_size);
    }
    return grown;
}

void *arena_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size) {
    return arena_reserve(arena, items, *capacity, capacity, *capacity ? *capacity : 8, item_size);
}

ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->chunk, arena->next};
}

void arena_release(Arena *arena, ArenaMark mark) {
    while (arena->chunk != mark.chunk) {
        ArenaChunk *chunk = arena->chunk;
        arena->chunk = chunk->previous;
        chunk->previous = arena->spare;
        arena->spare = chunk;
        ASAN_POISON_MEMORY_REGION(chunk->bytes, chunk->size);
    }
    arena->next = mark.next;
    arena->end = NULL;
    if (mark.chunk) {
        arena->end = mark.chunk->bytes + mark.chunk->size;
        ASAN_POISON_MEMORY_REGION(arena->next, (size_t)(arena->end - arena->next));
    }
}

void arena_free(Arena *arena) {
    arena_release(arena, (ArenaMark){0});
    while (arena->spare) {
        ArenaChunk *chunk = arena->spare;
        arena->spare = chunk->previous;
        ASAN_UNPOISON_MEMORY_REGION(chunk->bytes, chunk->size);
        free(chunk);
    }
    arena->held = 0;
}
