// build.h: what all stages of one build share: memory, sources, the cache and the result.
#pragma once
#include "compiler/compiler.h"

typedef struct Console Console;
typedef uint32_t FileId; // index into `Build.sources`; 0 is no file

// Bytes `start` up to `end` of a source.
typedef struct {
    FileId file;
    uint32_t start, end;
} Span;

typedef struct {
    const char *name; // a runtime file's starts with "runtime/"
    Bytes content;
    bool is_runtime;
    VECTOR(uint32_t) line_starts; // filled when first needed, as is the next
    uint32_t *characters_before;  // every 64th byte; NULL if each byte is a character
} Source;

typedef struct Diag Diag;

typedef struct {
    Arena *arena;
    Arena *scratch; // take a mark, and release it before returning
    const CompileRequest *request;
    const Console *console;
    CompileResult *result;
    VECTOR(Source) sources;
    const struct FileIndex *file_index; // of the request's files; made when first needed
    VECTOR(Diag *) diagnostics;
    uint32_t error_count, warning_count;
    bool saves_bytes; // the console's rules may not buy cycles with bytes
    Text dump;
} Build;

// The files of runtime/, named from the project's root, as in "runtime/nes/system.nsp".
extern const InputFile embedded_runtime[];
extern const size_t embedded_runtime_count;

bool build_caches(const Build *build, CachedKind kind);
// Both count into the result. A hit is a copy in `arena`. With no cache all lookups miss, so
// ask `build_caches` before spending time on a key.
bool build_cache_get(Build *build, Arena *arena, CachedKind kind, const char *file, Bytes key,
                     Bytes *value);
void build_cache_put(Build *build, CachedKind kind, const char *file, Bytes key, Bytes value);
// For what is known of the runtime as a whole, which counts as no block. A hit is not a copy.
bool build_recall_runtime(const Build *build, Bytes key, Bytes *value);
void build_keep_runtime(const Build *build, Bytes key, Bytes value);

bool names_contain(Names names, const char *name);
// Whether `stage` should print `routine`, or with NULL itself as a whole, into `build->dump`.
bool build_dumps(const Build *build, const char *stage, const char *routine);
