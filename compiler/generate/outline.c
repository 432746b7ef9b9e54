// outline.c: the one walk over a routine's tree for the cache. The runtime's outlines are one
// entry, in the order of its routines.
#include "compiler/generate/outline.h"

#include "compiler/base/numbers.h"
#include "compiler/base/sha256.h"
#include "compiler/m6502/code.h"

#include <assert.h>

struct Outliner {
    Build *build;
    const Program *program;
    const Outline **outlines; // by routine
    uint32_t *places;         // by node; filled when first needed
};

typedef struct {
    const Program *program;
    NodeId body;
    Text shape;
    VECTOR(uint32_t) lists[LIST_COUNT];
} Walk;

static void list(Walk *w, OutlineList which, NodeId id) {
    VECTOR_PUSH(w->shape.arena, w->lists[which], id - w->body);
}

static void put_assembly(Walk *w, const Node *node) {
    const Assembly *assembly = w->program->assemblies.items[node->value];
    put_number(&w->shape, assembly->count);
    put_number(&w->shape, assembly->label_count);
    for (const Instruction *at = assembly->instructions;
         at < assembly->instructions + assembly->count; at++) {
        put_number(&w->shape, at->mnemonic);
        put_number(&w->shape,
                   (uint32_t)(at->heat << 10 | at->flags << 7 | at->base << 4 | at->mode));
        put_number(&w->shape, at->target);
        put_number(&w->shape, (uint32_t)at->offset);
        put_number(&w->shape, at->origin - node->at);
    }
}

// In the three bits that a node's head has for its type, beside the predefined ones.
enum { TYPE_OF_SYMBOL = TYPE_ERROR, TYPE_LISTED = TYPE_BOOLEAN + 1 };
_Static_assert(TYPE_LISTED < 8, "a type's code has three bits");

static TypeId type_code(const Program *program, const Node *node) {
    if (node->type <= TYPE_BOOLEAN)
        return node->type;
    bool is_symbols =
        node->kind == NODE_VARIABLE && program->symbols.items[node->value].type == node->type;
    return is_symbols ? TYPE_OF_SYMBOL : TYPE_LISTED;
}

static void put_nodes(Walk *w, NodeId first, bool is_in_loop) {
    FOR_EACH_NODE (id, w->program, first) {
        const Node *node = &w->program->nodes.items[id];
        TypeId type = type_code(w->program, node);
        int links = !node->a << 4 | !node->b << 3 | !node->c << 2 | !node->d << 1 | !node->next;
        uint8_t head[] = {node->kind, node->op, (uint8_t)(type << 5 | links)};
        text_append(&w->shape, head, sizeof head);
        list(w, LIST_NODES, id);
        if (type == TYPE_LISTED)
            list(w, LIST_TYPED, id);
        if (node->kind == NODE_VARIABLE)
            list(w, LIST_VARIABLES, id);
        else if (node->kind == NODE_CALL)
            list(w, is_in_loop ? LIST_CALLS_IN_LOOPS : LIST_CALLS_OUTSIDE_LOOPS, id);
        else if (node->kind == NODE_ASM)
            put_assembly(w, node);
        else
            put_number(&w->shape, (uint32_t)node->value);
        bool is_loop =
            node->kind == NODE_WHILE || node->kind == NODE_REPEAT || node->kind == NODE_FOR;
        if (is_loop)
            list(w, LIST_LOOPS, id);
        const NodeId children[] = {node->a, node->b, node->c, node->d};
        for (size_t i = 0; i < COUNT_OF(children); i++)
            if (children[i])
                put_nodes(w, children[i], is_in_loop || is_loop);
    }
}

// A multiple of its alignment.
static size_t size_of(const Outline *outline) {
    size_t shape_words = (outline->shape_size + sizeof(uint32_t) - 1) / sizeof(uint32_t);
    return sizeof *outline + (outline->ends[LIST_COUNT - 1] + shape_words) * sizeof(uint32_t);
}

// A shape that will be used again is worth digesting.
static const Outline *make_outline(const Outliner *o, NodeId body, bool digests) {
    enum { USUAL_COUNT = 256 };
    Arena *scratch = o->build->scratch;
    ArenaMark mark = arena_mark(scratch);
    Walk w = {o->program, body, .shape.arena = scratch};
    text_reserve(&w.shape, (size_t)USUAL_COUNT * sizeof(uint32_t));
    for (OutlineList which = 0; which < LIST_COUNT; which++)
        VECTOR_RESERVE(scratch, w.lists[which], USUAL_COUNT);
    put_nodes(&w, body, false);
    uint8_t digest[SHA256_DIGEST_SIZE];
    Bytes shape = text_bytes(&w.shape);
    if (digests && shape.size > sizeof digest) {
        sha256_of(shape, digest);
        shape = (Bytes){digest, sizeof digest};
    }
    Outline head = {.shape_size = (uint32_t)shape.size};
    for (OutlineList which = 0; which < LIST_COUNT; which++)
        head.ends[which] = (which ? head.ends[which - 1] : 0) + w.lists[which].count;
    Outline *outline = arena_zeroed(o->build->arena, size_of(&head));
    uint8_t *at = mempcpy(outline, &head, sizeof head);
    for (OutlineList which = 0; which < LIST_COUNT; which++)
        at = mempcpy(at, w.lists[which].items, w.lists[which].count * sizeof(uint32_t));
    memcpy(at, shape.data, shape.size);
    arena_release(scratch, mark);
    return outline;
}

const Outline *outline_of(Outliner *outliner, RoutineId routine) {
    if (!outliner->outlines[routine])
        outliner->outlines[routine] =
            make_outline(outliner, outliner->program->routines.items[routine].body, false);
    return outliner->outlines[routine];
}

uint32_t outline_place(Outliner *outliner, RoutineId routine, NodeId node) {
    if (node && !outliner->places[node]) {
        NodeId body = outliner->program->routines.items[routine].body;
        const Outline *outline = outline_of(outliner, routine);
        uint32_t place = 0;
        FOR_EACH_LISTED (id, outline, LIST_NODES, body)
            outliner->places[id] = ++place;
        assert(outliner->places[node]);
    }
    return outliner->places[node];
}

NodeId outline_node(Outliner *outliner, RoutineId routine, uint32_t place) {
    NodeId body = outliner->program->routines.items[routine].body;
    return place ? body + outline_of(outliner, routine)->items[place - 1] : 0;
}

static Bytes outline_runtime(Outliner *o) {
    const CheckedRuntime *runtime = &o->program->runtime;
    size_t size = 0;
    for (uint32_t i = 0; i < runtime->routines.count; i++) {
        RoutineId id = runtime->routines.items[i];
        o->outlines[id] = make_outline(o, o->program->routines.items[id].body, true);
        size += size_of(o->outlines[id]);
    }
    uint8_t *entry = arena_take(o->build->scratch, size), *at = entry;
    for (uint32_t i = 0; i < runtime->routines.count; i++) {
        const Outline *outline = o->outlines[runtime->routines.items[i]];
        at = mempcpy(at, outline, size_of(outline));
    }
    return (Bytes){entry, size};
}

Outliner *outliner_start(Build *build, const Program *program) {
    Outliner *o = ARENA_NEW(build->arena, Outliner);
    *o = (Outliner){build, program,
                    arena_zeroed(build->arena, program->routines.count * sizeof(void *)),
                    ARENA_ARRAY(build->arena, uint32_t, program->nodes.count)};
    ArenaMark mark = arena_mark(build->scratch);
    Text key = {.arena = build->scratch};
    put_string(&key, "outlines");
    text_append(&key, program->runtime.key.data, program->runtime.key.size);
    Bytes entry;
    if (build_recall_runtime(build, text_bytes(&key), &entry)) {
        const uint8_t *at = arena_copy(build->arena, entry.data, entry.size);
        for (uint32_t i = 0; i < program->runtime.routines.count; i++) {
            o->outlines[program->runtime.routines.items[i]] = (const Outline *)at;
            at += size_of((const Outline *)at);
        }
    } else {
        build_keep_runtime(build, text_bytes(&key), outline_runtime(o));
    }
    arena_release(build->scratch, mark);
    return o;
}
