// fingerprint.h: all that an instance's code depends on in the checked program and its plan.
//
// Symbols, types, routines and their bodies are numbered in the order in which a walk of the
// instance meets them, so a fingerprint does not change when code moves or other declarations come
// and go. What it asks of the rest of the program, such as its callees' conventions, is left to
// record.h.
#pragma once
#include "compiler/generate/outline.h"
#include "compiler/ir/unit.h"

typedef enum { MET_SYMBOL, MET_TYPE, MET_ROUTINE, MET_BODY, MET_KIND_COUNT } MetKind;

typedef struct Fingerprinter Fingerprinter;

typedef struct {
    Fingerprinter *printer;
    Outliner *outliner;
    Bytes key;
    VECTOR(uint32_t) met[MET_KIND_COUNT]; // ids by their numbers; 0 is 0
} Fingerprint;

// NULL if this build is not to use the cache for its routines.
Fingerprinter *fingerprinter_start(const Unit *unit);
// In the scratch arena.
Fingerprint *fingerprint_take(Fingerprinter *printer, const Instance *instance);

// Between these two, with no other fingerprint taken, `fingerprint_number` answers.
void fingerprint_open(const Fingerprint *print);
void fingerprint_close(const Fingerprint *print);
// `id` must have been met.
uint32_t fingerprint_number(const Fingerprint *print, MetKind kind, uint32_t id);

static inline uint32_t fingerprint_id(const Fingerprint *print, MetKind kind, uint32_t number) {
    return print->met[kind].items[number];
}
