// channel.h: what the front process and a worker say to each other.
//
//     worker: READY
//     front:  JOB     worker: { GET, answered by VALUES } { PUT } ( RESULT | OVER_LIMIT )
//     front:  SAVE    worker: { PUT } SAVED
//
// The front may send a few more JOBs before it has the answer to the last.
#pragma once
#include "daemon/request.h"

typedef enum {
    FRAME_READY,
    FRAME_JOB,
    FRAME_GET, // digests, one for each file and one more at most
    FRAME_VALUES,
    FRAME_PUT,
    FRAME_SAVE,
    FRAME_SAVED,
    FRAME_RESULT,     // the result's body
    FRAME_OVER_LIMIT, // of memory, or of MAX_FRAME
} FrameType;

enum { MAX_FRAME = 40 << 20 };

// `size` bytes follow.
typedef struct {
    uint32_t type, size;
    union {
        Digest key;           // PUT
        struct {              // JOB
            bool is_behind;   // another worker of the tenant has put entries since the last
            bool has_backlog; // more of the tenant's jobs wait
        };
        struct { // RESULT
            CacheCounts counts[CACHED_KIND_COUNT];
            uint32_t has_changes; // to save
        };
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
// Fills `compile` and `id`. They point into `payload`.
BuildRequest job_decode(Arena *arena, Bytes payload);

// What the cache has for the first few of `keys`, and at least for one.
Blob *values_encode(Cache *cache, uint64_t tenant, Bytes keys);
// Returns how many there were.
size_t values_decode(Bytes payload, Blob **values);
