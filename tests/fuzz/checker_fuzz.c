// checker_fuzz.c: any bytes as a program. Each 0xFF starts a further file: the units A and B, then
// data. A program that is refused must have a message; one that is accepted must keep the promises
// of check/program.h.
#include "compiler/check/program.h"
#include "compiler/diagnostics/diagnostics.h"
#include "compiler/nes/nes.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void verify_call(const Program *program, const Node *call) {
    const Routine *callee = &program->routines.items[call->value];
    uint32_t count = 0;
    FOR_EACH_NODE (id, program, call->a) {
        const Symbol *parameter = &program->symbols.items[callee->first_parameter + count++];
        const Type *wanted = &program->types.items[parameter->type];
        const Node *argument = &program->nodes.items[id];
        assert(count <= callee->parameter_count);
        assert(argument->type == parameter->type ||
               (wanted->kind == KIND_OPEN_ARRAY &&
                wanted->element == program->types.items[argument->type].element));
        if (parameter->storage == STORAGE_REFERENCE && !parameter->is_read_only)
            assert(argument->kind <= NODE_FIELD);
    }
    assert(count == callee->parameter_count);
    assert(call->type == program->symbols.items[callee->result].type);
}

static void verify_node(const Program *program, const Node *node) {
    const Node *nodes = program->nodes.items, *a = &nodes[node->a], *b = &nodes[node->b];
    const Type *type = &program->types.items[node->type];
    bool shifts = node->op == OPERATOR_SHIFT_LEFT || node->op == OPERATOR_SHIFT_RIGHT;
    assert(node->kind != NODE_NONE && node->type != TYPE_ERROR);
    assert(node->kind >= NODE_CALL || node->type != TYPE_NONE);
    switch (node->kind) {
    case NODE_CONSTANT: assert(node->value >= type->low && node->value <= type->high); break;
    case NODE_VARIABLE: assert(program->symbols.items[node->value].type == node->type); break;
    case NODE_INDEX: assert(program->types.items[a->type].element == node->type); break;
    case NODE_UNARY: assert(a->type == node->type && type->kind == KIND_INTEGER); break;
    case NODE_BINARY:
        assert(a->type == node->type && b->type == (shifts ? TYPE_BYTE : node->type));
        assert(type->kind == KIND_INTEGER);
        break;
    case NODE_COMPARE: assert(a->type == b->type && node->type == TYPE_BOOLEAN); break;
    case NODE_CALL: verify_call(program, node); break;
    case NODE_ASSIGN:
    case NODE_UPDATE:
    case NODE_FOR: assert(a->type == b->type && a->kind <= NODE_FIELD); break;
    case NODE_IF:
    case NODE_WHILE:
    case NODE_REPEAT: assert(a->type == TYPE_BOOLEAN); break;
    default: break;
    }
}

static void verify_list(const Program *program, NodeId first, bool *is_seen) {
    FOR_EACH_NODE (id, program, first) {
        const Node *node = &program->nodes.items[id];
        assert(!is_seen[id]);
        is_seen[id] = true;
        verify_node(program, node);
        const NodeId children[] = {node->a, node->b, node->c, node->d};
        for (size_t i = 0; i < COUNT_OF(children); i++)
            verify_list(program, children[i], is_seen);
        NodeId callee = node->kind == NODE_CALL ? program->routines.items[node->value].body : 0;
        if (!is_seen[callee])
            verify_list(program, callee, is_seen);
    }
}

static size_t split_files(Arena *arena, Bytes input, InputFile *files, size_t room) {
    static const char *const names[] = {"main.nsp", "a.nsp", "b.nsp", "data"};
    size_t count = 0;
    for (; count < room && (input.size || !count); count++) {
        const uint8_t *mark = input.size ? memchr(input.data, 0xFF, input.size) : NULL;
        size_t size = mark ? (size_t)(mark - input.data) : input.size;
        // A copy, so that reading past a file's end is seen.
        files[count] =
            (InputFile){names[count], .content = {arena_copy(arena, input.data, size), size}};
        input = mark ? (Bytes){mark + 1, input.size - size - 1} : (Bytes){0};
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const dumps[] = {"tokens", "tree", "types"};
    Arena arena = {0}, scratch = {0};
    InputFile files[4];
    CompileRequest request = {.entry = "main.nsp", .files = files};
    request.file_count = split_files(&arena, (Bytes){data, size}, files, COUNT_OF(files));
    request.options.dump = (Names){dumps, size % 16 ? 0 : COUNT_OF(dumps)};
    CompileResult result = {0};
    Build build = {&arena, &scratch, &request, &nes_console, &result, .dump = {.arena = &arena}};

    const Program *program = check_program(&build);
    diagnostics_finish(&build);
    bool has_error = false;
    for (uint32_t i = 0; i < result.diagnostics.count; i++)
        has_error |= result.diagnostics.items[i].is_error;
    assert(has_error == !program);
    if (program) {
        bool *is_seen = ARENA_ARRAY(&arena, bool, program->nodes.count);
        verify_list(program, program->routines.items[program->main].body, is_seen);
    }
    if (size % 16 == 1)
        compiler_references(&arena, &files[0]);
    arena_free(&arena);
    arena_free(&scratch);
    return 0;
}
