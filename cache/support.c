// support.c: the heap, blobs, lists and the clock.
#include "cache/support.h"
#include "cache/cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void *allocated(void *memory) {
    if (!memory) {
        fputs("nescd: out of memory\n", stderr);
        abort();
    }
    return memory;
}

Blob *blob_new(const void *data, size_t size) {
    Blob *blob = allocated(malloc(sizeof *blob + size));
    atomic_init(&blob->references, 1);
    blob->size = size;
    if (data)
        memcpy(blob->data, data, size);
    return blob;
}

Blob *blob_retain(Blob *blob) {
    blob->references++;
    return blob;
}

void blob_release(Blob *blob) {
    if (blob && --blob->references == 0)
        free(blob);
}

void list_append(List *list, Link *link) {
    *link = (Link){.previous = list->last};
    *(list->last ? &list->last->next : &list->first) = link;
    list->last = link;
    list->count++;
}

void list_prepend(List *list, Link *link) {
    *link = (Link){.next = list->first};
    *(list->first ? &list->first->previous : &list->last) = link;
    list->first = link;
    list->count++;
}

void list_remove(List *list, Link *link) {
    *(list->first == link ? &list->first : &link->previous->next) = link->next;
    *(list->last == link ? &list->last : &link->next->previous) = link->previous;
    list->count--;
}

int64_t clock_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * SECOND + now.tv_nsec / 1000;
}

int digest_compare(const void *a, const void *b) {
    return memcmp(a, b, DIGEST_SIZE);
}
