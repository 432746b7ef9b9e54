// conversion.c: errors, and what a build remembers of each file.
#include "compiler/assets/conversion.h"

#include "compiler/assets/levels/levels.h"
#include "compiler/base/plaintext.h"
#include "compiler/base/sha256.h"
#include "compiler/base/source.h"

// A map names tilesets, which name pictures.
enum { DEEPEST_REFERENCE = 2 };
enum { MOST_NAMES_LISTED = 40 };

typedef struct FileMemo {
    bool has_digest;
    uint8_t digest[SHA256_DIGEST_SIZE];
    Document document; // both parts are NULL until it is read
    Bytes references;  // paths, each with its terminator
    void *notes;
} FileMemo;

Conversion conversion_start(Converter *converter, const AssetName *name) {
    Build *build = converter->build;
    if (!converter->memos)
        converter->memos = ARENA_ARRAY(build->arena, FileMemo, build->request->file_count);
    return (Conversion){converter, build, build->scratch, name, .blamed = name->file};
}

bool conversion_fail(Conversion *c, DiagCode code, const char *hint, const char *format, ...) {
    Text message = {.arena = c->scratch};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&message, format, arguments);
    va_end(arguments);
    Diag *diag =
        diag_error(c->build, code, c->name->span, "%s: %s", c->blamed->name, text_string(&message));
    diag_hint(c->build, diag, "%s", hint);
    return false;
}

bool conversion_refuse_part(Conversion *c, const char *noun, const char *const *names,
                            uint32_t count) {
    Text list = {.arena = c->scratch};
    for (uint32_t i = 0; i < count && i < MOST_NAMES_LISTED; i++)
        text_printf(&list, "%s`%.60s`", i ? ", " : "", names[i]);
    if (count > MOST_NAMES_LISTED)
        text_printf(&list, " and %u more", count - MOST_NAMES_LISTED);
    const char *hint =
        plaintext_is_utf8(text_string(&list)) && plaintext_is_utf8(c->name->selector)
            ? text_format(c->scratch, "after the `#`, write a %s's name, or its position from 1",
                          noun)
            : "the accents of a name are not UTF-8; after the `#`, write its position from 1";
    return conversion_fail(c, E_ASSET_PART, hint, "it has no %s `%s`, only %s", noun,
                           c->name->selector, text_string(&list));
}

const InputFile *conversion_find(Conversion *c, const InputFile *from, const char *path) {
    const char *name = asset_path(c->scratch, from->name, path);
    const InputFile *file = source_find(c->build, name);
    if (!file)
        asset_report_missing(c->build, c->name->span, name, from->name);
    return file;
}

static FileMemo *memo_of(Conversion *c, const InputFile *file) {
    return &c->converter->memos[file - c->build->request->files];
}

void **conversion_notes(Conversion *c) {
    return &memo_of(c, c->name->file)->notes;
}

static const Document *parse(Conversion *c, const InputFile *file) {
    Document *document = &memo_of(c, file)->document;
    if (file->parsed.document)
        document->root = file->parsed.document;
    if (!document->root && !document->fault)
        *document = document_read(c->build->arena, file->content);
    return document;
}

const Element *conversion_document(Conversion *c, const InputFile *file) {
    const Document *document = parse(c, file);
    if (document->root)
        return document->root;
    c->blamed = file;
    conversion_fail(c, E_ASSET_FORMAT, "save it again from Tiled, as TMX or JSON, or from MapFab",
                    "%s", document->fault);
    return NULL;
}

static void add_digest(Conversion *c, Text *key, const InputFile *file) {
    FileMemo *memo = memo_of(c, file);
    if (!memo->has_digest) {
        sha256_of(file->content, memo->digest);
        memo->has_digest = true;
    }
    text_append(key, memo->digest, sizeof memo->digest);
}

static Bytes list_references(Conversion *c, const InputFile *file) {
    const Element *root = parse(c, file)->root;
    Names paths = root ? level_references(c->scratch, root) : (Names){0};
    Text list = {.arena = c->build->arena};
    text_reserve(&list, 0);
    for (size_t i = 0; i < paths.count; i++)
        text_append(&list, paths.items[i], strlen(paths.items[i]) + 1);
    return text_bytes(&list);
}

// They are cached too, since parsing a map to make its key would be most of converting it.
static Bytes references_of(Conversion *c, const InputFile *file) {
    FileMemo *memo = memo_of(c, file);
    if (memo->references.data)
        return memo->references;
    const CompilerCache *cache = c->build->request->cache;
    Text key = {.arena = c->scratch};
    text_add(&key, "references");
    add_digest(c, &key, file);
    Bytes list;
    if (cache->get(cache->context, CACHED_ASSET, file->name, text_bytes(&key), &list)) {
        list.data = arena_copy(c->build->arena, list.data, list.size);
    } else {
        list = list_references(c, file);
        cache->put(cache->context, CACHED_ASSET, file->name, text_bytes(&key), list);
    }
    return memo->references = list;
}

static void add_file(Conversion *c, Text *key, const InputFile *file, uint32_t depth) {
    text_add(key, file ? "+" : "-");
    if (!file)
        return;
    add_digest(c, key, file);
    Bytes list = depth ? references_of(c, file) : (Bytes){0};
    for (size_t at = 0; at < list.size;) {
        const char *path = (const char *)list.data + at;
        add_file(c, key, source_find(c->build, asset_path(c->scratch, file->name, path)),
                 depth - 1);
        // Of what a map names, only a tileset leads further, and only to its picture.
        at = depth < DEEPEST_REFERENCE ? list.size : at + strlen(path) + 1;
    }
}

void conversion_add_to_key(Conversion *c, Text *key, const InputFile *file, bool is_map) {
    add_file(c, key, file, is_map ? DEEPEST_REFERENCE : 0);
}
