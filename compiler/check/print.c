// print.c: the checked program as text: records, symbols, and each routine's typed tree.
#include "compiler/check/checker.h"

static const char *const kinds[] = {
    [NODE_NONE] = "nothing",
    [NODE_VARIABLE] = "variable",
    [NODE_INDEX] = "index",
    [NODE_FIELD] = "field",
    [NODE_CONSTANT] = "constant",
    [NODE_CONVERT] = "convert",
    [NODE_UNARY] = "unary",
    [NODE_BINARY] = "binary",
    [NODE_COMPARE] = "compare",
    [NODE_NOT] = "not",
    [NODE_AND_THEN] = "and",
    [NODE_OR_ELSE] = "or",
    [NODE_LENGTH] = "length",
    [NODE_CALL] = "call",
    [NODE_ASSIGN] = "assign",
    [NODE_UPDATE] = "update",
    [NODE_IF] = "if",
    [NODE_WHILE] = "while",
    [NODE_REPEAT] = "repeat",
    [NODE_FOR] = "for",
    [NODE_CASE] = "case",
    [NODE_ARM] = "arm",
    [NODE_LABEL] = "label",
    [NODE_BREAK] = "break",
    [NODE_CONTINUE] = "continue",
    [NODE_EXIT] = "exit",
    [NODE_ASM] = "asm",
};

static const char *const operators[] = {
    [OPERATOR_ADD] = "+",           [OPERATOR_SUBTRACT] = "-",     [OPERATOR_MULTIPLY] = "*",
    [OPERATOR_DIVIDE] = "div",      [OPERATOR_MODULO] = "mod",     [OPERATOR_AND] = "and",
    [OPERATOR_OR] = "or",           [OPERATOR_XOR] = "xor",        [OPERATOR_SHIFT_LEFT] = "shl",
    [OPERATOR_SHIFT_RIGHT] = "shr", [OPERATOR_MIN] = "min",        [OPERATOR_MAX] = "max",
    [OPERATOR_NEGATE] = "-",        [OPERATOR_COMPLEMENT] = "not", [OPERATOR_ABS] = "abs",
    [OPERATOR_EQUAL] = "=",         [OPERATOR_NOT_EQUAL] = "<>",   [OPERATOR_LESS] = "<",
    [OPERATOR_LESS_EQUAL] = "<=",   [OPERATOR_GREATER] = ">",      [OPERATOR_GREATER_EQUAL] = ">=",
};

static const char *const storages[] = {
    [STORAGE_GLOBAL] = "global", [STORAGE_ABSOLUTE] = "absolute", [STORAGE_ROM] = "rom",
    [STORAGE_LOCAL] = "local",   [STORAGE_VALUE] = "value",       [STORAGE_REFERENCE] = "reference",
};

static void print_symbol_name(Check *c, SymbolId id) {
    if (symbol_at(c, id)->name)
        text_printf(&c->build->dump, " %s", symbol_at(c, id)->name);
    else
        text_printf(&c->build->dump, " #%u", id);
}

static void print_detail(Check *c, const Node *node) {
    Text *out = &c->build->dump;
    switch ((NodeKind)node->kind) {
    case NODE_VARIABLE: print_symbol_name(c, (SymbolId)node->value); break;
    case NODE_CALL: text_printf(out, " %s", routine_at(c, (RoutineId)node->value)->name); break;
    case NODE_FIELD:
    case NODE_CONSTANT: text_printf(out, " %d", node->value); break;
    case NODE_UNARY:
    case NODE_BINARY:
    case NODE_COMPARE:
    case NODE_UPDATE:
    case NODE_FOR: text_printf(out, " %s", operators[node->op]); break;
    default: break;
    }
}

static void print_nodes(Check *c, NodeId first, int depth, char role) {
    enum { DEEPEST_INDENT = 40 };
    Text *out = &c->build->dump;
    FOR_EACH_NODE (id, c->program, first) {
        const Node *node = node_at(c, id);
        int indent = 2 * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT);
        text_printf(out, "%*s%c %s", indent, "", role, kinds[node->kind]);
        print_detail(c, node);
        text_printf(out, "%s%s\n", node->type ? ": " : "",
                    node->type ? type_at(c, node->type)->name : "");
        const NodeId children[] = {node->a, node->b, node->c, node->d};
        for (int i = 0; i < 4; i++)
            print_nodes(c, children[i], depth + 1, (char)('a' + i));
    }
}

static void print_declarations(Check *c) {
    Text *out = &c->build->dump;
    for (TypeId id = TYPE_FIRST_OF_CONSOLE; id < c->program->types.count; id++) {
        const Type *type = type_at(c, id);
        text_printf(out, "type %s, %u bytes\n", type->name, type->size);
        for (uint32_t i = 0; i < type->fields.count; i++) {
            const Field *field = &type->fields.items[i];
            text_printf(out, "  %u %s: %s\n", field->offset, field->name,
                        type_at(c, field->type)->name);
        }
    }
    for (SymbolId id = 1; id < c->program->symbols.count; id++) {
        const Symbol *symbol = symbol_at(c, id);
        text_add(out, storages[symbol->storage]);
        print_symbol_name(c, id);
        text_printf(out, ": %s%s%s\n", type_at(c, symbol->type)->name, symbol->owner ? " in " : "",
                    symbol->owner ? routine_at(c, symbol->owner)->name : "");
    }
}

void print_program(Check *c) {
    text_add(&c->build->dump, "== types\n");
    if (!c->build->request->options.dump_routine)
        print_declarations(c);
    for (RoutineId id = 1; id < c->program->routines.count; id++) {
        const Routine *routine = routine_at(c, id);
        if (!routine->body || !build_dumps(c->build, "types", routine->name))
            continue;
        text_printf(&c->build->dump, "routine %s\n", routine->name);
        print_nodes(c, routine->body, 1, '-');
    }
}
