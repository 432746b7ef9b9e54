// module.c: a parsed file as one block: a header, the nodes, the names, and the names' slots.
#include "compiler/base/asset_name.h"
#include "compiler/syntax/parser.h"

#include <string.h>
#include <strings.h>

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

static Module unpack(Bytes block, Bytes text) {
    const BlockHeader *header = (const BlockHeader *)block.data;
    SyntaxNode *nodes = (SyntaxNode *)(header + 1);
    Name *names = (Name *)(nodes + header->node_count);
    NameId *slots = (NameId *)(names + header->name_count);
    return (Module){.outline = header->outline,
                    .nodes = nodes,
                    .node_count = header->node_count,
                    .names = {text.data, names, slots, header->name_count, header->slot_count}};
}

// An embedded file is keyed by its name, since hashing its text takes about as long as parsing it.
// It lies with that file's blocks, and the result's counts leave it out. NULL if it is not cached.
static const CompilerCache *runtime_cache(const Build *build, const Source *source, Bytes *key) {
    *key = (Bytes){(const uint8_t *)source->name, strlen(source->name) + 1};
    return source->is_runtime && !build->request->runtime_override_count ? build->request->cache
                                                                         : NULL;
}

static bool find_parsed(Build *build, const Source *source, Bytes *block) {
    if (!source->is_runtime)
        return build_cache_get(build, build->arena, CACHED_MODULE, source->name, source->content,
                               block);
    Bytes key;
    const CompilerCache *cache = runtime_cache(build, source, &key);
    if (!cache || !cache->get(cache->context, CACHED_RUNTIME_BLOCK, source->name, key, block))
        return false;
    block->data = arena_copy(build->arena, block->data, block->size);
    return true;
}

static void keep_parsed(Build *build, const Source *source, Bytes block) {
    Bytes key;
    const CompilerCache *cache = runtime_cache(build, source, &key);
    if (cache)
        cache->put(cache->context, CACHED_RUNTIME_BLOCK, source->name, key, block);
    else if (!source->is_runtime)
        build_cache_put(build, CACHED_MODULE, source->name, source->content, block);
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
    Module module = unpack(block, source.content);
    module.has_errors = parser.errors.count > 0;
    module.is_abandoned = parser.is_abandoned;
    if (!module.has_errors)
        keep_parsed(build, &source, block);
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

Module syntax_parse(Build *build, FileId file) {
    Source source = build->sources.items[file];
    if (source.content.size > LARGEST_SOURCE)
        return refuse_size(build, file, source.content.size);
    bool dumps_tokens = !source.is_runtime && build_dumps(build, "tokens", NULL);
    if (dumps_tokens)
        text_printf(&build->dump, "== tokens of %s\n", source.name);
    Bytes block;
    bool is_cached = !dumps_tokens && find_parsed(build, &source, &block);
    Module module = is_cached ? unpack(block, source.content)
                              : parse_and_report(build, file, dumps_tokens ? &build->dump : NULL);
    if (!source.is_runtime && !module.is_abandoned && build_dumps(build, "tree", NULL)) {
        text_printf(&build->dump, "== tree of %s\n", source.name);
        syntax_print(build, &module);
    }
    return module;
}

typedef VECTOR(const char *) Texts;

static void add_asset_texts(Parser *p, SyntaxId first, bool is_asset, Texts *texts) {
    const SyntaxNode *nodes = p->nodes.items;
    FOR_EACH_SYNTAX (id, nodes, first) {
        if (nodes[id].kind == SYNTAX_GROUP)
            add_asset_texts(p, nodes[id].a, is_asset, texts);
        else if (nodes[id].kind == SYNTAX_FIELD_VALUE)
            add_asset_texts(p, nodes[id].b, false, texts);
        if (nodes[id].kind != SYNTAX_TEXT)
            continue;
        const char *text = (const char *)lexer_text_value(p->arena, p->text, nodes[id].at).data;
        const char *path = asset_split(p->arena, text).path;
        if (is_asset || asset_has_extension(path, strlen(path)))
            VECTOR_PUSH(p->arena, *texts, text);
    }
}

// Types are not known yet, so their spelling decides. Text for `byte` is no asset. Text for a type
// such as `nes_level`, or for a whole array of any other, is one. The rest is if it looks like a
// file.
static void add_assets(Parser *p, SyntaxId type, SyntaxId value, Texts *texts) {
    const SyntaxNode *nodes = p->nodes.items;
    bool is_list = nodes[type].kind == SYNTAX_ARRAY && nodes[value].kind == SYNTAX_TEXT;
    while (nodes[type].kind == SYNTAX_ARRAY)
        type = nodes[type].b;
    const Name *name =
        nodes[type].kind == SYNTAX_NAME ? &p->lexer.names.items[nodes[type].a] : NULL;
    bool is_asset = name && name->length > 4 &&
                    strncasecmp((const char *)p->text.data + nodes[type].at, "nes_", 4) == 0;
    if (type && !(name && name->word == TOKEN_BYTE))
        add_asset_texts(p, value, is_asset || is_list, texts);
}

FileReferences syntax_references(Arena *arena, Bytes content, Names *assets) {
    if (content.size > LARGEST_SOURCE)
        return (FileReferences){0};
    Parser p = {.arena = arena, .text = content};
    parse_file(&p);
    Texts units = {0}, files = {0}, texts = {0};
    const SyntaxNode *nodes = p.nodes.items;
    const SyntaxId lists[] = {p.outline.public_uses, p.outline.private_uses};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        FOR_EACH_SYNTAX (id, nodes, lists[i]) {
            const char *name = (const char *)p.text.data + nodes[id].at;
            name = arena_string(arena, name, p.lexer.names.items[nodes[id].a].length);
            VECTOR_PUSH(arena, units, name);
        }
    }
    for (SyntaxId id = 1; id < p.nodes.count; id++) {
        if (nodes[id].kind == SYNTAX_CONST ||
            (nodes[id].kind == SYNTAX_VAR && nodes[id].op == VAR_INITIAL))
            add_assets(&p, nodes[id].b, nodes[id].c, &texts);
        if (nodes[id].kind != SYNTAX_FILE)
            continue;
        Bytes path = lexer_text_value(arena, p.text, nodes[nodes[id].a].at);
        VECTOR_PUSH(arena, files, (const char *)path.data);
    }
    *assets = (Names){texts.items, texts.count};
    // The first word is the first name.
    const NameTable *names = &p.lexer.names;
    bool is_program = p.outline.name && names->items[1].word == TOKEN_PROGRAM;
    return (FileReferences){is_program, {units.items, units.count}, {files.items, files.count}};
}
