// layout.h: where the parts of an array or record lie.
//
// Laid out whole, elements and fields follow each other. In columns, an array of n elements
// (directly nested arrays count as one, row by row) keeps byte j of element i at j * n + i, so
// that an index needs no scaling.
#pragma once
#include "compiler/plan/plan.h"

// How a part of a variable is spread out.
typedef struct {
    uint32_t stride; // between its bytes; 0 if it is laid out whole
    uint32_t rows;   // within a row of nested arrays: the count of all their elements, else 0
} View;

static inline uint32_t view_stride(View view) {
    return view.stride ? view.stride : 1;
}

View layout_of(const Plan *plan, SymbolId symbol);
// Returns the distance between the elements of `array`, and changes `view` to theirs.
uint32_t layout_enter(const Plan *plan, const Type *array, View *view);
// For each byte of a `type`, in the order of the source, where it lies from the part's start.
uint32_t *layout_offsets(const Plan *plan, Arena *arena, TypeId type, View view);
bool layout_has_array(const Plan *plan, TypeId type);

static inline uint32_t layout_length(const Type *array) {
    return (uint32_t)(array->high - array->low + 1);
}
