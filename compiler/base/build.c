// build.c: the cache and the dump flags, as the stages see them.
#include "compiler/base/build.h"

#include "compiler/console.h"

#include <string.h>
#include <strings.h>

bool build_caches(const Build *build, CachedKind kind) {
    const CompilerCache *cache = build->request->cache;
    return cache && !(cache->skips_sources && (kind == CACHED_MODULE || kind == CACHED_ROUTINE));
}

bool build_cache_get(Build *build, Arena *arena, CachedKind kind, const char *file, Bytes key,
                     Bytes *value) {
    const CompilerCache *cache = build->request->cache;
    if (!build_caches(build, kind) || !cache->get(cache->context, kind, file, key, value)) {
        build->result->cache[kind].misses++;
        return false;
    }
    value->data = arena_copy(arena, value->data, value->size);
    build->result->cache[kind].hits++;
    return true;
}

void build_cache_put(Build *build, CachedKind kind, const char *file, Bytes key, Bytes value) {
    const CompilerCache *cache = build->request->cache;
    if (build_caches(build, kind))
        cache->put(cache->context, kind, file, key, value);
}

static const CompilerCache *runtime_cache(const Build *build) {
    return build->request->runtime_override_count ? NULL : build->request->cache;
}

bool build_recall_runtime(const Build *build, Bytes key, Bytes *value) {
    const CompilerCache *cache = runtime_cache(build);
    return cache && cache->get(cache->context, CACHED_RUNTIME_BLOCK, build->console->runtime_folder,
                               key, value);
}

void build_keep_runtime(const Build *build, Bytes key, Bytes value) {
    const CompilerCache *cache = runtime_cache(build);
    if (cache)
        cache->put(cache->context, CACHED_RUNTIME_BLOCK, build->console->runtime_folder, key,
                   value);
}

bool names_contain(Names names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], name) == 0)
            return true;
    return false;
}

bool build_dumps(const Build *build, const char *stage, const char *routine) {
    const CompileOptions *options = &build->request->options;
    if (!names_contain(options->dump, stage))
        return false;
    return !routine || !options->dump_routine || strcasecmp(options->dump_routine, routine) == 0;
}
