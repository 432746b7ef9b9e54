// arena.h: bump allocation. All that an arena hands out dies with it.
#pragma once
#include <setjmp.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ArenaChunk ArenaChunk;

// A zeroed Arena is empty and has no limit.
typedef struct {
    ArenaChunk *chunk;
    ArenaChunk *spare; // released chunks, kept for reuse
    char *next, *end;
    size_t held;        // bytes taken from the system
    size_t limit;       // on `held`; 0 for none
    jmp_buf *exhausted; // where running out jumps to; if NULL, it aborts
} Arena;

typedef struct {
    ArenaChunk *chunk;
    char *next;
} ArenaMark;

// Uninitialized memory, aligned for pointers and 64-bit integers. Never NULL.
void *arena_take(Arena *arena, size_t size);
void *arena_zeroed(Arena *arena, size_t size);
void *arena_copy(Arena *arena, const void *bytes, size_t size);
// A copy of `length` bytes with a terminator added.
char *arena_string(Arena *arena, const char *text, size_t length);

// Releasing a mark frees all that was allocated since it was taken.
ArenaMark arena_mark(const Arena *arena);
void arena_release(Arena *arena, ArenaMark mark);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type) ((Type *)arena_zeroed(arena, sizeof(Type)))
#define ARENA_ARRAY(arena, Type, count) ((Type *)arena_zeroed(arena, sizeof(Type) * (count)))

// A growing array. A zeroed one is empty. Growth moves the items, so keep indices, not pointers.
#define VECTOR(Type)                                                                               \
    struct {                                                                                       \
        Type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        uint32_t count, capacity;                                                                  \
    }

// Appends `...`, which must not itself grow the vector.
#define VECTOR_PUSH(arena, vector, ...)                                                            \
    do {                                                                                           \
        if ((vector).count == (vector).capacity)                                                   \
            (vector).items = arena_grow(arena, (vector).items, &(vector).capacity,                 \
                                        sizeof *(vector).items); /* NOLINT(bugprone-sizeof-*) */   \
        (vector).items[(vector).count] = __VA_ARGS__;                                              \
        (vector).count++;                                                                          \
    } while (0)

// Makes room for `extra` more items at once.
#define VECTOR_RESERVE(arena, vector, extra)                                                       \
    ((vector).items = arena_reserve(arena, (vector).items, (vector).count, &(vector).capacity,     \
                                    extra, sizeof *(vector).items))

// These return the array or a copy with more room, and update `capacity`. A full one's doubles.
void *arena_reserve(Arena *arena, void *items, uint32_t count, uint32_t *capacity, uint32_t extra,
                    size_t item_size);
void *arena_grow(Arena *arena, void *items, uint32_t *capacity, size_t item_size);

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
