// support.h: the heap, lists and the clock, for the cache and for the daemon above it.
#pragma once
#include <stddef.h>
#include <stdint.h>

// Returns `memory`, and ends the process if it is NULL: every size asked for has a limit.
void *allocated(void *memory) __attribute__((returns_nonnull));
#define HEAP_NEW(Type) ((Type *)allocated(calloc(1, sizeof(Type))))

// A member of a doubly linked list.
typedef struct Link {
    struct Link *previous, *next;
} Link;

// A zeroed List is empty.
typedef struct {
    Link *first, *last;
    size_t count;
} List;

void list_append(List *list, Link *link);
void list_prepend(List *list, Link *link);
void list_remove(List *list, Link *link);

// The struct of which `link` is the member named "link". That must be its first.
#define LINKED(Type, link) ((Type *)(link))

// For sorting and searching things that start with a Digest.
int digest_compare(const void *a, const void *b);

enum { MILLISECOND = 1000, SECOND = 1000 * MILLISECOND };

// In microseconds, from a clock that never goes back.
int64_t clock_now(void);
