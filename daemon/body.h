// body.h: a result as it leaves a worker and lies in the cache. Most of a ROM is filler, so it is
// kept apart from the JSON, in runs of equal pieces, and becomes base64 only in a reply.
//
//     body = rom_size:4 runs_size:4 { count:1 piece } json
#pragma once
#include "daemon/internal.h"

typedef struct {
    Bytes json; // from `result_write_fields`
    Bytes runs;
    size_t rom_size;
} Body;

// The base64 texts of a ROM's pieces can be joined.
typedef struct {
    Bytes piece;
    unsigned count;
} Run;

Bytes body_make(Arena *arena, const BuildResult *result);
// Any bytes will do, since a worker is not trusted. The result points into them.
Body body_open(const Blob *bytes);

// Takes the next run of the ROM out of `body`, if there is one.
bool body_take_run(Body *body, Run *run);
Bytes body_rom(Arena *arena, Body body);
// About how large a reply it makes.
size_t body_reply_size(Body body);
