// art.c: the converters' entries, and the cache in front of them. What they make holds no pointer,
// so it is stored as it is.
#include "compiler/assets/levels/levels.h"
#include "compiler/assets/pictures/converters.h"
#include "compiler/base/source.h"

#include <string.h>

typedef struct {
    const char *name;
    Bytes (*convert)(Conversion *c); // into `c->scratch`; no data after an error
    bool is_map;
    const ObjectFiller *filler;
} Kind;

static Bytes make_key(Conversion *c, const Kind *kind) {
    const AssetName *name = c->name;
    const char *selector = name->selector ? name->selector : "";
    Text key = {.arena = c->scratch};
    text_append(&key, kind->name, strlen(kind->name) + 1);
    text_append(&key, &(uint8_t){raw_kind(name->file->name)}, 1);
    text_append(&key, selector, strlen(selector) + 1);
    conversion_add_to_key(c, &key, name->file, kind->is_map);
    Companions raw = art_companions(c->scratch, (AssetText){name->file->name, name->selector});
    conversion_add_to_key(c, &key, raw.chr ? source_find(c->build, raw.chr) : NULL, false);
    conversion_add_to_key(c, &key, raw.pal ? source_find(c->build, raw.pal) : NULL, false);
    if (kind->filler)
        text_append(&key, kind->filler->shape.data, kind->filler->shape.size);
    return text_bytes(&key);
}

static Bytes find_or_convert(Converter *converter, const AssetName *name, Kind kind) {
    Conversion c = conversion_start(converter, name);
    c.filler = kind.filler;
    Build *build = c.build;
    ArenaMark mark = arena_mark(c.scratch);
    Bytes key = build->request->cache ? make_key(&c, &kind) : (Bytes){0}, made;
    if (!build_cache_get(build, build->arena, CACHED_ASSET, name->file->name, key, &made)) {
        uint32_t warnings = build->warning_count;
        made = kind.convert(&c);
        // A hit would not give the warnings again.
        if (made.data && build->warning_count == warnings)
            build_cache_put(build, CACHED_ASSET, name->file->name, key, made);
        if (made.data)
            made.data = arena_copy(build->arena, made.data, made.size);
    }
    arena_release(c.scratch, mark);
    return made;
}

static void *convert(Converter *converter, const AssetName *name, Kind kind) {
    return (void *)find_or_convert(converter, name, kind).data;
}

void *art_convert(Converter *converter, const AssetName *name, const char *kind,
                  Bytes (*make)(Conversion *c)) {
    return convert(converter, name, (Kind){kind, .convert = make});
}

Background *art_background(Converter *converter, const AssetName *name) {
    return convert(converter, name, (Kind){"background", .convert = background_convert});
}

Tileset *art_tileset(Converter *converter, const AssetName *name) {
    return convert(converter, name, (Kind){"tileset", .convert = tileset_convert});
}

SpriteSheet *art_sheet(Converter *converter, const AssetName *name) {
    return convert(converter, name, (Kind){"sheet", .convert = sheet_convert});
}

static Bytes convert_level(Conversion *c, bool with_spares) {
    const Element *root = conversion_document(c, c->name->file);
    const Level *level = !root                     ? NULL
                         : mapfab_is_project(root) ? mapfab_level(c, root, with_spares)
                                                   : tiled_level(c, root, with_spares);
    return (Bytes){(const uint8_t *)level, level ? level_size(level) : 0};
}

static Bytes convert_plain_level(Conversion *c) {
    return convert_level(c, false);
}

static Bytes convert_level_with_spares(Conversion *c) {
    return convert_level(c, true);
}

Level *art_level(Converter *converter, const AssetName *name, bool with_spares) {
    return convert(converter, name,
                   with_spares
                       ? (Kind){"level with spares", convert_level_with_spares, .is_map = true}
                       : (Kind){"level", convert_plain_level, .is_map = true});
}

static Bytes convert_objects(Conversion *c) {
    LevelObjects *objects = ARENA_NEW(c->scratch, LevelObjects);
    const Element *root = conversion_document(c, c->name->file);
    bool is_read =
        root && (mapfab_is_project(root) ? mapfab_objects : tiled_objects)(c, root, objects);
    return is_read ? c->filler->fill(c->filler->context, objects) : (Bytes){0};
}

Bytes art_objects(Converter *converter, const AssetName *name, const ObjectFiller *filler) {
    return find_or_convert(converter, name, (Kind){"objects", convert_objects, true, filler});
}

bool art_references(Arena *arena, Bytes content, FileReferences *found) {
    const Element *root = found->parsed.document = document_read(arena, content).root;
    found->files = root ? level_references(arena, root) : (Names){0};
    return root || image_is_png(content);
}
