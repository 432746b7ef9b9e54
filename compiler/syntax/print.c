// print.c: the syntax tree as text, a node a line, led by the table of kinds.
#include "compiler/syntax/tree.h"

#include <inttypes.h>

static const struct {
    const char *name, *operands;
} kinds[] = {
#define X(kind, operands) {#kind, operands},
    SYNTAX_KINDS(X)
#undef X
};

static bool has_token(const SyntaxNode *node) {
    SyntaxKind kind = node->kind;
    return node->op && (kind == SYNTAX_UNARY || kind == SYNTAX_BINARY || kind == SYNTAX_UPDATE ||
                        kind == SYNTAX_JUMP || kind == SYNTAX_FOR || kind == SYNTAX_PARAMETER);
}

static void print_list(Build *build, const Module *module, SyntaxId first, int depth, char role);

static void print_node(Build *build, const Module *module, SyntaxId id, int depth, char role) {
    enum { DEEPEST_INDENT = 40 };
    Text *out = &build->dump;
    const SyntaxNode *node = &module->nodes[id];
    const uint32_t operands[] = {node->a, node->b, node->c};
    const char *roles = kinds[node->kind].operands;
    int indent = 2 * (depth < DEEPEST_INDENT ? depth : DEEPEST_INDENT);
    text_printf(out, "%*s%c %s", indent, "", role, kinds[node->kind].name);
    if (has_token(node))
        text_printf(out, " %s", token_spelling(node->op));
    if (node->kind == SYNTAX_NUMBER || node->kind == SYNTAX_BOOLEAN)
        text_printf(out, " %" PRIu64, (uint64_t)node->b << 32 | node->a);
    for (int i = 0; i < 3; i++) {
        if (roles[i] == 'N') {
            Bytes name = name_spelling(&module->names, operands[i]);
            text_printf(out, " %.*s", (int)name.size, name.data);
        }
    }
    text_printf(out, " @%u\n", node->at);
    for (int i = 0; i < 3; i++)
        if (roles[i] == 'C')
            print_list(build, module, operands[i], depth + 1, (char)('a' + i));
}

static void print_list(Build *build, const Module *module, SyntaxId first, int depth, char role) {
    FOR_EACH_SYNTAX (id, module->nodes, first) {
        const SyntaxNode *node = &module->nodes[id];
        if (node->kind == SYNTAX_ROUTINE) {
            Bytes name = name_spelling(&module->names, node->a);
            if (!build_dumps(build, "tree",
                             arena_string(build->arena, (const char *)name.data, name.size)))
                continue;
        }
        print_node(build, module, id, depth, role);
    }
}

static void print_part(Build *build, const Module *module, const char *title, SyntaxId first) {
    if (!first)
        return;
    text_printf(&build->dump, "%s\n", title);
    print_list(build, module, first, 1, '-');
}

void syntax_print(Build *build, const Module *module) {
    const Outline *outline = &module->outline;
    print_part(build, module, outline->is_unit ? "unit" : "program", outline->name);
    print_part(build, module, "interface uses", outline->public_uses);
    print_part(build, module, "interface", outline->public_declarations);
    print_part(build, module, "uses", outline->private_uses);
    print_part(build, module, "declarations", outline->private_declarations);
    if (build_dumps(build, "tree", "main"))
        print_part(build, module, "main", outline->main);
}
