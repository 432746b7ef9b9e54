// module.c: a parsed file as one block: a header, the nodes, the names, and the names' slots.
#include "compiler/syntax/parser.h"

#include <string.h>

typedef struct {
    Outline outline;
    uint32_t node_count, name_count, slot_count;
} BlockHeader;

static uint8_t *put(uint8_t *to, const void *bytes, size_t size) {
    return (uint8_t *)memcpy(to, bytes, size) + size;
}

static Bytes pack(Arena *arena, const Parser *p) {
    const NameTable *names = &p->lexer.names;
    BlockHeader header = {p->outline, p->nodes.count, names->count, names->slot_count};
    size_t node_bytes = sizeof(SyntaxNode) * header.node_count;
    size_t name_bytes = sizeof(Name) * header.name_count;
    size_t slot_bytes = sizeof(NameId) * header.slot_count;
    size_t size = sizeof header + node_bytes + name_bytes + slot_bytes;
    uint8_t *block = arena_take(arena, size);
    uint8_t *next = put(block, &header, sizeof header);
    next = put(next, p->nodes.items, node_bytes);
    next = put(next, names->items, name_bytes);
    put(next, names->slots, slot_bytes);
    return (Bytes){block, size};
}

static Module unpack(const void *block, Bytes text) {
    const BlockHeader *header = block;
    SyntaxNode *nodes = (SyntaxNode *)(header + 1);
    Name *names = (Name *)(nodes + header->node_count);
    NameId *slots = (NameId *)(names + header->name_count);
    return (Module){.outline = header->outline,
                    .nodes = nodes,
                    .node_count = header->node_count,
                    .names = {text.data, names, slots, header->name_count, header->slot_count}};
}

static Module parse_and_report(Build *build, FileId file, Text *token_dump) {
    Source source = build->sources.items[file];
    ArenaMark mark = arena_mark(build->scratch);
    Parser parser = {.arena = build->scratch,
                     .text = source.content,
                     .is_runtime = source.is_runtime,
                     .token_dump = token_dump};
    parse_file(&parser);
    for (uint32_t i = 0; i < parser.errors.count; i++) {
        const SyntaxError *error = &parser.errors.items[i];
        Span span = {file, error->start, error->end};
        diag_hint(build, diag_error(build, error->code, span, "%s", error->message), "%s",
                  error->hint);
    }
    Bytes block = pack(build->arena, &parser);
    Module module = unpack(block.data, source.content);
    module.has_errors = parser.errors.count > 0;
    module.is_abandoned = parser.is_abandoned;
    if (!module.has_errors && !source.is_runtime)
        build_cache_put(build, CACHED_MODULE, source.name, source.content, block);
    arena_release(build->scratch, mark);
    return module;
}

static Module refuse_size(Build *build, FileId file, size_t size) {
    Diag *diag = diag_error(build, E_SOURCE_TOO_LARGE, (Span){file, 0, 0},
                            "this file has %zu bytes, and the limit is %d", size, LARGEST_SOURCE);
    diag_hint(build, diag, "split it into units, or move tables into files: `= file 'table.bin'`");
    build->sources.items[file].content.size = 0; // so that nothing else reads it through
    return (Module){.has_errors = true, .is_abandoned = true};
}

Module syntax_parse(Build *build, FileId file, const void *tree) {
    Source source = build->sources.items[file];
    if (source.content.size > LARGEST_SOURCE)
        return refuse_size(build, file, source.content.size);
    bool dumps_tokens = !source.is_runtime && build_dumps(build, "tokens", NULL);
    if (dumps_tokens)
        text_printf(&build->dump, "== tokens of %s\n", source.name);
    Bytes cached;
    if (!tree && !dumps_tokens && !source.is_runtime &&
        build_cache_get(build, build->arena, CACHED_MODULE, source.name, source.content, &cached))
        tree = cached.data;
    Module module = tree && !dumps_tokens
                        ? unpack(tree, source.content)
                        : parse_and_report(build, file, dumps_tokens ? &build->dump : NULL);
    if (!source.is_runtime && !module.is_abandoned && build_dumps(build, "tree", NULL)) {
        text_printf(&build->dump, "== tree of %s\n", source.name);
        syntax_print(build, &module);
    }
    return module;
}

Module syntax_parse_alone(Arena *arena, Bytes text, bool is_runtime, Bytes *tree) {
    Arena scratch = {0};
    Parser parser = {.arena = &scratch, .text = text, .is_runtime = is_runtime};
    parse_file(&parser);
    Bytes block = pack(arena, &parser);
    *tree = parser.errors.count ? (Bytes){0} : block;
    arena_free(&scratch);
    return unpack(block.data, text);
}
