// packing.c: a checked runtime as bytes, and those added to the user's program.
//
//     packed = size:4 files types symbols routines entries assemblies   { node:20 }
//
// Ids are the runtime's own. Unpacking moves them past the user's, but for the common ones, and for
// array types that the user's program has already. Names and data stay in a copy of the first part.
#include "compiler/base/numbers.h"
#include "compiler/base/source.h"
#include "compiler/check/runtime.h"

#include <assert.h>

enum { USUAL_SIZE = 16 << 10, ASSEMBLY_ALIGNMENT = sizeof(uint32_t) };

// The runtime is small enough for these widths.
typedef struct {
    uint8_t kind, op;
    uint16_t type, a, b, c, d, next, at;
    int32_t value;
} PackedNode;

// Packing

typedef struct {
    const Check *c;
    const Program *program;
    Text text;
    FileId file_base; // the last file before the runtime's
} Packer;

static void put(Packer *p, uint32_t number) {
    put_number(&p->text, number);
}

static void put_name(Packer *p, const char *name) {
    put_string(&p->text, name ? name : "");
}

static void put_span(Packer *p, Span span) {
    put(p, span.file ? span.file - p->file_base : 0);
    put(p, span.start);
    put(p, span.end - span.start);
}

static void put_type(Packer *p, const Type *type) {
    put(p, type->kind);
    put(p, (uint32_t)type->low);
    put(p, (uint32_t)type->high);
    put(p, type->element);
    put(p, type->index);
    if (type->element)
        return;
    put_name(p, type->name);
    put(p, type->size);
    put(p, type->members.count);
    for (uint32_t i = 0; i < type->members.count; i++)
        put_name(p, type->members.items[i]);
    put(p, type->fields.count);
    for (uint32_t i = 0; i < type->fields.count; i++) {
        put_name(p, type->fields.items[i].name);
        put(p, type->fields.items[i].type);
        put(p, type->fields.items[i].offset);
    }
}

static void put_symbol(Packer *p, const Symbol *symbol) {
    put_name(p, symbol->name);
    put_span(p, symbol->span);
    put(p, symbol->type);
    put(p, symbol->storage << 1 | symbol->is_read_only);
    put(p, symbol->owner);
    put(p, symbol->address);
    put(p, symbol->alignment);
    if (symbol->storage != STORAGE_ROM)
        return;
    text_append(&p->text, symbol->data, p->program->types.items[symbol->type].size);
    put(p, symbol->links.count);
    for (uint32_t i = 0; i < symbol->links.count; i++) {
        put(p, symbol->links.items[i].offset);
        put(p, symbol->links.items[i].target);
    }
}

static void put_routine(Packer *p, RoutineId id) {
    const Routine *routine = routine_at(p->c, id);
    put_name(p, p->c->routine_info.items[id].runtime_name);
    put_name(p, routine->name);
    put_span(p, routine->span);
    put(p, routine->flags);
    put(p, routine->first_parameter);
    put(p, routine->parameter_count);
    put(p, routine->result);
    put(p, routine->body);
}

static void put_assembly(Packer *p, const Assembly *assembly) {
    size_t size = p->c->console->assembly_size(assembly);
    put(p, (uint32_t)size);
    while (p->text.size % ASSEMBLY_ALIGNMENT)
        put(p, 0);
    text_append(&p->text, assembly, size);
}

static void put_nodes(Packer *p) {
    uint32_t count = p->program->nodes.count;
    assert(count <= UINT16_MAX && p->program->types.count <= UINT16_MAX);
    text_reserve(&p->text, count * sizeof(PackedNode));
    for (const Node *n = p->program->nodes.items + 1; n < p->program->nodes.items + count; n++) {
        assert(n->at <= UINT16_MAX);
        PackedNode packed = {n->kind, n->op, n->type, n->a,  n->b,
                             n->c,    n->d,  n->next, n->at, n->value};
        text_append(&p->text, &packed, sizeof packed);
    }
}

Bytes pack_runtime(const Check *runtime, const Common *common) {
    const Program *program = runtime->program;
    Packer p = {runtime, program, .text.arena = runtime->build->scratch,
                .file_base = runtime->units.items[1]->file - 1};
    uint32_t size = 0;
    text_reserve(&p.text, USUAL_SIZE + 2 * sizeof(PackedNode) * program->nodes.count);
    text_append(&p.text, &size, sizeof size);
    put(&p, runtime->units.count - 1);
    for (uint32_t i = 1; i < runtime->units.count; i++)
        put(&p, runtime->units.items[i]->runtime_file);
    put(&p, program->types.count);
    for (TypeId id = predefined_types(runtime); id < program->types.count; id++)
        put_type(&p, &program->types.items[id]);
    put(&p, program->symbols.count - common->symbols.count);
    for (SymbolId id = common->symbols.count; id < program->symbols.count; id++)
        put_symbol(&p, &program->symbols.items[id]);
    put(&p, program->routines.count);
    for (RoutineId id = common->first_wanted; id < program->routines.count; id++)
        put_routine(&p, id);
    for (Thread thread = 0; thread < THREAD_COUNT; thread++)
        put(&p, program->roots[thread]);
    for (Helper helper = 0; helper < HELPER_COUNT; helper++)
        put(&p, program->helpers[helper]);
    put(&p, program->assemblies.count - 1);
    for (uint32_t i = 1; i < program->assemblies.count; i++)
        put_assembly(&p, program->assemblies.items[i]);
    size = (uint32_t)p.text.size;
    memcpy(p.text.data, &size, sizeof size);
    put_nodes(&p);
    return text_bytes(&p.text);
}

// Unpacking

typedef struct {
    Check *c;
    const Common *common;
    const uint8_t *start, *at;
    TypeId *types; // the user's ids by the runtime's
    // What is added to an id that is not common.
    uint32_t file_base, symbol_base, routine_base, node_base, assembly_base;
} Unpacker;

static uint32_t take(Unpacker *u) {
    return take_number(&u->at);
}

static const char *take_name(Unpacker *u) {
    const char *name = take_string(&u->at);
    return *name ? name : NULL;
}

static Span take_span(Unpacker *u) {
    FileId file = take(u);
    uint32_t start = take(u);
    return (Span){file ? u->file_base + file : 0, start, start + take(u)};
}

static SymbolId moved_symbol(const Unpacker *u, SymbolId id) {
    return id < u->common->symbols.count ? u->common->symbols.items[id] : u->symbol_base + id;
}

static RoutineId moved_routine(const Unpacker *u, RoutineId id) {
    return id < u->common->routines.count ? u->common->routines.items[id] : u->routine_base + id;
}

static NodeId moved_node(const Unpacker *u, NodeId id) {
    return id + (u->node_base & -(uint32_t)(id != 0));
}

// The types of a record's fields may follow it, so the caller moves those.
static TypeId take_type(Unpacker *u) {
    Check *c = u->c;
    Type type = {.kind = take(u)};
    type.low = (int32_t)take(u);
    type.high = (int32_t)take(u);
    TypeId element = u->types[take(u)], index = u->types[take(u)];
    if (element)
        return type.kind == KIND_ARRAY ? array_type(c, element, type.low, type.high, index)
                                       : open_array_type(c, element);
    type.name = take_name(u);
    type.size = take(u);
    for (uint32_t left = take(u); left; left--)
        VECTOR_PUSH(c->arena, type.members, take_name(u));
    for (uint32_t left = take(u); left; left--) {
        Field field = {.name = take_name(u)};
        field.type = take(u);
        field.offset = take(u);
        VECTOR_PUSH(c->arena, type.fields, field);
    }
    return add_type(c, type, (TypeInfo){0});
}

static void take_types(Unpacker *u) {
    Check *c = u->c;
    uint32_t count = take(u), first_new = c->program->types.count;
    u->types = arena_take(c->build->scratch, count * sizeof(TypeId));
    for (TypeId id = 0; id < count; id++)
        u->types[id] = id < predefined_types(c) ? id : take_type(u);
    for (TypeId id = first_new; id < c->program->types.count; id++) {
        const Type *type = type_at(c, id);
        for (uint32_t i = 0; i < type->fields.count; i++)
            type->fields.items[i].type = u->types[type->fields.items[i].type];
    }
}

static void take_symbol(Unpacker *u, Symbol *symbol) {
    *symbol = (Symbol){.name = take_name(u), .is_runtime = true};
    symbol->span = take_span(u);
    symbol->type = u->types[take(u)];
    uint32_t both = take(u);
    symbol->storage = both >> 1;
    symbol->is_read_only = both & 1;
    symbol->owner = moved_routine(u, take(u));
    symbol->address = take(u);
    symbol->alignment = take(u);
    if (symbol->storage != STORAGE_ROM)
        return;
    symbol->data = u->at;
    u->at += type_at(u->c, symbol->type)->size;
    for (uint32_t left = take(u); left; left--) {
        uint32_t offset = take(u);
        VECTOR_PUSH(u->c->arena, symbol->links, (DataLink){offset, moved_symbol(u, take(u))});
    }
}

// The user's program may have given it a builtin's name, even without calling it.
static void take_routine(Unpacker *u, RoutineId id) {
    Routine *routine = routine_at(u->c, id);
    RoutineId named =
        table_get(&u->c->names, NAMES_OF_RUNTIME_ROUTINES, string_bytes(take_name(u)));
    routine->builtin = routine_at(u->c, named)->builtin;
    routine->name = take_name(u);
    routine->span = take_span(u);
    routine->flags = take(u);
    routine->first_parameter = moved_symbol(u, take(u));
    routine->parameter_count = take(u);
    routine->result = moved_symbol(u, take(u));
    routine->body = moved_node(u, take(u));
    if (routine->body)
        VECTOR_PUSH(u->c->arena, u->c->program->runtime.routines, id);
}

static void take_declarations(Unpacker *u) {
    Program *program = u->c->program;
    uint32_t count = take(u);
    VECTOR_RESERVE(u->c->arena, program->symbols, count);
    for (; count; count--)
        take_symbol(u, &program->symbols.items[program->symbols.count++]);
    count = take(u);
    VECTOR_RESERVE(u->c->arena, program->routines, count);
    program->routines.count = u->routine_base + count;
    for (RoutineId id = u->common->first_wanted; id < count; id++)
        take_routine(u, moved_routine(u, id));
    for (Thread thread = 0; thread < THREAD_COUNT; thread++)
        program->roots[thread] = moved_routine(u, take(u));
    for (Helper helper = 0; helper < HELPER_COUNT; helper++)
        program->helpers[helper] = moved_routine(u, take(u));
}

static const Assembly *take_assembly(Unpacker *u) {
    uint32_t size = take(u);
    const uint8_t *assembly = u->at + -(size_t)(u->at - u->start) % ASSEMBLY_ALIGNMENT;
    u->at = assembly + size;
    return (const Assembly *)assembly;
}

static int32_t moved_value(const Unpacker *u, PackedNode node) {
    uint32_t id = (uint32_t)node.value;
    return (int32_t)(node.kind == NODE_VARIABLE ? moved_symbol(u, id)
                     : node.kind == NODE_CALL   ? moved_routine(u, id)
                     : node.kind == NODE_ASM    ? u->assembly_base + id
                                                : id);
}

static void take_nodes(const Unpacker *u, const uint8_t *at, uint32_t count) {
    enum { FOR_FITTING_CALLS = 256 };
    Program *program = u->c->program;
    VECTOR_RESERVE(u->c->arena, program->nodes, count + FOR_FITTING_CALLS);
    Node *node = program->nodes.items + program->nodes.count;
    program->nodes.count += count;
    for (PackedNode p; count; count--) {
        take_bytes(&at, &p, sizeof p);
        *node++ = (Node){p.kind,
                         p.op,
                         u->types[p.type],
                         moved_node(u, p.a),
                         moved_node(u, p.b),
                         moved_node(u, p.c),
                         moved_node(u, p.d),
                         moved_node(u, p.next),
                         moved_value(u, p),
                         p.at};
    }
}

void unpack_runtime(Check *c, const Common *common, Bytes packed) {
    Program *program = c->program;
    uint32_t size;
    memcpy(&size, packed.data, sizeof size);
    Unpacker u = {c,
                  common,
                  arena_copy(c->arena, packed.data, size),
                  .file_base = c->build->sources.count - 1,
                  .symbol_base = program->symbols.count - common->symbols.count,
                  .routine_base = program->routines.count - common->routines.count,
                  .node_base = program->nodes.count - 1,
                  .assembly_base = program->assemblies.count - 1};
    u.at = u.start + sizeof size;
    for (uint32_t left = take(&u); left; left--) {
        const InputFile *file = runtime_file(c, take(&u));
        source_add(c->build, file->name, file->content, true);
    }
    take_types(&u);
    take_declarations(&u);
    for (uint32_t left = take(&u); left; left--)
        VECTOR_PUSH(c->arena, program->assemblies, take_assembly(&u));
    take_nodes(&u, packed.data + size, (uint32_t)((packed.size - size) / sizeof(PackedNode)));
}
