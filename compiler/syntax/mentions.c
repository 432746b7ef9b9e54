// mentions.c: the units, files and assets that a source names, found without checking it.
#include "compiler/base/asset_name.h"
#include "compiler/syntax/tree.h"

#include <strings.h>

typedef struct {
    Arena *arena;
    Bytes text;
    Module module;
    VECTOR(const char *) units, files, assets;
} Mentions;

static const char *text_at(const Mentions *m, SyntaxId id) {
    return (const char *)lexer_text_value(m->arena, m->text, m->module.nodes[id].at).data;
}

static void add_asset_texts(Mentions *m, SyntaxId first, bool is_asset) {
    const SyntaxNode *nodes = m->module.nodes;
    FOR_EACH_SYNTAX (id, nodes, first) {
        if (nodes[id].kind == SYNTAX_GROUP)
            add_asset_texts(m, nodes[id].a, is_asset);
        else if (nodes[id].kind == SYNTAX_FIELD_VALUE)
            add_asset_texts(m, nodes[id].b, false);
        if (nodes[id].kind != SYNTAX_TEXT)
            continue;
        const char *text = text_at(m, id), *path = asset_split(m->arena, text).path;
        if (is_asset || asset_has_extension(path, strlen(path)))
            VECTOR_PUSH(m->arena, m->assets, text);
    }
}

// Types are not known yet, so their spelling decides. Text for `byte` is no asset. Text for a type
// such as `nes_level`, or for a whole array of any other, is one. The rest is if it looks like a
// file.
static void add_assets(Mentions *m, SyntaxId type, SyntaxId value) {
    const SyntaxNode *nodes = m->module.nodes;
    bool is_list = nodes[type].kind == SYNTAX_ARRAY && nodes[value].kind == SYNTAX_TEXT;
    while (nodes[type].kind == SYNTAX_ARRAY)
        type = nodes[type].b;
    const Name *name =
        nodes[type].kind == SYNTAX_NAME ? &m->module.names.items[nodes[type].a] : NULL;
    bool is_asset = name && name->length > 4 &&
                    strncasecmp((const char *)m->text.data + nodes[type].at, "nes_", 4) == 0;
    if (type && !(name && name->word == TOKEN_BYTE))
        add_asset_texts(m, value, is_asset || is_list);
}

static void add_units(Mentions *m, SyntaxId first) {
    const SyntaxNode *nodes = m->module.nodes;
    FOR_EACH_SYNTAX (id, nodes, first) {
        const char *name = arena_string(m->arena, (const char *)m->text.data + nodes[id].at,
                                        m->module.names.items[nodes[id].a].length);
        VECTOR_PUSH(m->arena, m->units, name);
    }
}

FileReferences syntax_references(Arena *arena, Bytes content, Names *assets) {
    if (content.size > LARGEST_SOURCE)
        return (FileReferences){0};
    Bytes tree;
    Mentions m = {arena, content, .module = syntax_parse_alone(arena, content, false, &tree)};
    const Module *module = &m.module;
    add_units(&m, module->outline.public_uses);
    add_units(&m, module->outline.private_uses);
    for (const SyntaxNode *node = module->nodes; node < module->nodes + module->node_count;
         node++) {
        if (node->kind == SYNTAX_CONST || (node->kind == SYNTAX_VAR && node->op == VAR_INITIAL))
            add_assets(&m, node->b, node->c);
        else if (node->kind == SYNTAX_FILE)
            VECTOR_PUSH(arena, m.files, text_at(&m, node->a));
    }
    *assets = (Names){m.assets.items, m.assets.count};
    // The first word is the first name.
    bool is_program = module->outline.name && module->names.items[1].word == TOKEN_PROGRAM;
    return (FileReferences){is_program,
                            {m.units.items, m.units.count},
                            {m.files.items, m.files.count},
                            .parsed.tree = tree.data};
}
