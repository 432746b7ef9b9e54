// record.h: an instance's code as the cache keeps it, under its fingerprint.
//
// With the code go the requests that making it put to the unit, and their answers. Playing a record
// puts them again, which makes the same objects and callees in the same order. If every answer is
// the same as before, so would the code be.
#pragma once
#include "compiler/generate/fingerprint.h"

// In the scratch arena.
typedef struct {
    Bytes finished; // a Finished
    const Summary *summary;
    ArgumentByte *parameters;
    ObjectId *objects; // by the numbers that the instructions use
    Origin *origins;
    uint32_t parameter_count, object_count, origin_count;
} Generated;

// Of the instance that has just been made.
Bytes record_make(Unit *unit, const Fingerprint *print, const Generated *made);
// False if an answer has changed. The instance can then be made as if nothing had been played.
// `record` is aligned as an arena's memory, and `made` points into it.
bool record_play(Unit *unit, const Fingerprint *print, Bytes record, Generated *made);
