// outline.h: a routine's tree, parted into its shape and the nodes that name something.
//
// An outline holds no id and nothing of the plan, so those of a checked runtime are cached with it,
// and a rebuild takes the fingerprints of its blocks without walking them.
#pragma once
#include "compiler/check/program.h"

typedef enum {
    LIST_NODES, // all, parents first
    LIST_VARIABLES,
    LIST_TYPED, // those whose type the shape does not give
    LIST_LOOPS,
    LIST_CALLS_OUTSIDE_LOOPS,
    LIST_CALLS_IN_LOOPS,
    LIST_COUNT
} OutlineList;

// The lists follow it, with each node as its distance from the body's first, and then the shape.
typedef struct {
    uint32_t ends[LIST_COUNT];
    uint32_t shape_size;
    uint32_t items[];
} Outline;

typedef struct Outliner Outliner;

Outliner *outliner_start(Build *build, const Program *program);
// The routine must have a body. The result lives in the build's arena.
const Outline *outline_of(Outliner *outliner, RoutineId routine);
// A node's place in LIST_NODES of its routine, from 1, and back. 0 stands for no node.
uint32_t outline_place(Outliner *outliner, RoutineId routine, NodeId node);
NodeId outline_node(Outliner *outliner, RoutineId routine, uint32_t place);

static inline Bytes outline_shape(const Outline *outline) {
    return (Bytes){(const uint8_t *)(outline->items + outline->ends[LIST_COUNT - 1]),
                   outline->shape_size};
}

#define FOR_EACH_LISTED(id, outline, list, body)                                                   \
    for (uint32_t at_##id = (list) ? (outline)->ends[(list)-1] : 0, id;                            \
         at_##id < (outline)->ends[list] && ((id) = (body) + (outline)->items[at_##id]);           \
         at_##id++)
