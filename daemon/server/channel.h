// channel.h: what the front process and a worker say to each other.
//
//     worker: READY
//     front:  JOB
//     worker: { GET, answered by VALUE or ABSENT | PUT } ( RESULT | OVER_LIMIT )
#pragma once
#include "daemon/request.h"

typedef enum {
    FRAME_READY,
    FRAME_JOB,
    FRAME_GET,
    FRAME_VALUE,
    FRAME_ABSENT,
    FRAME_PUT,
    FRAME_RESULT,     // the result's body
    FRAME_OVER_LIMIT, // of memory, or of MAX_FRAME
} FrameType;

enum { MAX_FRAME = 40 << 20 };

// `size` bytes follow.
typedef struct {
    uint32_t type, size;
    union {
        Digest key;
        CacheCounts counts[CACHED_KIND_COUNT];
    };
} Frame;

// Frames as they come in. A zeroed one is empty.
typedef struct {
    uint8_t *data;
    size_t start, end, capacity;
} Inbox;

// Reads once. False if the other side has gone, or announces a frame that is too large.
bool inbox_fill(Inbox *inbox, int socket);
// Takes a frame if one is whole. Its payload is valid until the next `inbox_fill`.
bool inbox_take(Inbox *inbox, Frame *frame, Bytes *payload);
// Gives back the memory that a large frame took.
void inbox_shrink(Inbox *inbox);
void inbox_free(Inbox *inbox);

Blob *job_encode(Arena *arena, const BuildRequest *request);
// Fills `compile`, `is_new` and `id`. They point into `payload`.
BuildRequest job_decode(Arena *arena, Bytes payload);
