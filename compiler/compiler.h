// compiler.h: named bytes in; ROM, map and diagnostics out.
//
// The compiler is a pure function. It opens no file, has no mutable global, and never prints or
// exits. The same request gives the same result on any machine, whatever the cache holds.
#pragma once
#include "compiler/base/text.h"

#include <stdbool.h>

// What `compiler_references` made of a file's content, so that a build need not parse it again.
typedef struct {
    const void *tree;
    const struct Element *document;
} Parsed;

typedef struct {
    const char *name; // a normalised relative path with `/` between folders
    Bytes content;
    Parsed parsed; // may be left zero
} InputFile;

typedef struct {
    const char *const *items;
    size_t count;
} Names;

typedef enum {
    CACHED_MODULE,
    CACHED_RUNTIME_BLOCK,
    CACHED_ROUTINE,
    CACHED_ASSET,
    CACHED_KIND_COUNT
} CachedKind;

// A key is all that an entry depends on, at any length: the cache digests it, together with the
// kind, the tenant and `compiler_digest`. `file` names the input that the entry was made from,
// since entries of one file are used together. What `get` returns stays valid until the next call
// of either function, and is what `put` was given: the cache verifies that. `put` copies.
typedef struct {
    void *context;
    bool (*get)(void *context, CachedKind kind, const char *file, Bytes key, Bytes *value);
    void (*put)(void *context, CachedKind kind, const char *file, Bytes key, Bytes value);
    bool skips_sources; // the user's modules and routines are neither looked up nor put
} CompilerCache;

// What `emit`, `dump` and `disable` below may list.
#define EMITTED_KINDS "asm,mlb,nl,marked"
#define DUMPED_STAGES "tokens,tree,types,plan,ir,opt,bytes,asm,frames,cycles"
#define OPTIONAL_PASSES "carries,cells,counters,fold,hoist,inline,search,sink,speed,unroll"

// Files are named by their keys in the request. NULL or empty means not given.
typedef struct {
    const char *chr, *nametable, *nametable_tiles, *nametable_attributes, *collision_map;
    Names metasprites;
    const char *mirroring;
    Names unit_folders; // searched after the entry's own folder
    bool unoptimized;   // -O0
    bool deny_warnings;
    bool check_only; // only diagnostics are wanted
    bool debug;      // fill `CompileResult.debug`
    bool time;       // fill `CompileResult.times`
    Names emit;      // "asm", "mlb", "nl", "marked"
    Names dump;      // stages that print themselves into `CompileResult.dump`
    const char *dump_routine;
    Names disable; // passes to skip
} CompileOptions;

typedef struct {
    const char *entry;
    const InputFile *files;
    size_t file_count;
    CompileOptions options;
    const CompilerCache *cache; // may be NULL
    bool is_brief;              // the result may lack its symbols and blocks
    // Stand in for the embedded runtime files of the same names, so that tests can break them.
    const InputFile *runtime_overrides;
    size_t runtime_override_count;
    const struct Console *console; // in place of the NES; no key of `cache` tells them apart
} CompileRequest;

// All strings are valid UTF-8. Lines and columns count from 1, columns in characters.
typedef struct {
    bool is_error;
    const char *code, *file, *message, *hint;
    uint32_t line, column, end_line, end_column;
} Diagnostic;

typedef struct {
    const char *name;
    const char *kind; // "variable", "constant" or "routine"
    uint32_t address, size;
} ResultSymbol;

typedef struct {
    const char *name, *needed_by;
    uint32_t rom_bytes, ram_bytes;
} ResultBlock;

// One of prg, chr, ram, zero_page, stack and vblank_cycles, or a part of one.
typedef struct Usage {
    const char *name;
    uint32_t used, limit;
    const struct Usage *items;
    size_t item_count;
} Usage;

// A further output file. Its name is the ROM's, with `suffix` in place of ".nes". The text of a
// ".png" is base64.
typedef struct {
    const char *suffix, *text;
} EmittedFile;

typedef struct {
    const char *stage;
    uint32_t microseconds;
} StageTime;

typedef struct {
    uint32_t hits, misses;
} CacheCounts;

typedef struct {
    bool ok;
    bool out_of_memory; // the arena's limit was reached; nothing else is filled
    Bytes rom;
    const char *map;
    const char *debug; // JSON text, described in docs/debug-info.md
    const char *dump;
    VECTOR(Diagnostic) diagnostics; // sorted and cut as the protocol promises
    VECTOR(ResultSymbol) symbols;
    VECTOR(ResultBlock) blocks;
    VECTOR(Usage) usage;
    VECTOR(EmittedFile) emitted;
    VECTOR(StageTime) times;
    CacheCounts cache[CACHED_KIND_COUNT];
} CompileResult;

// Hex SHA-256 of the sources of this compiler and its runtime.
extern const char compiler_digest[];

// The result lives in `arena`. Strings that were not made are NULL.
CompileResult compiler_build(Arena *arena, const CompileRequest *request);

// What a file names, so that a client can gather a program without compiling it.
typedef struct {
    bool is_program; // it starts with `program`
    Names units;     // as written after `uses`
    Names files;     // paths relative to this file
    Parsed parsed;
} FileReferences;

FileReferences compiler_references(Arena *arena, const InputFile *file);

// A row of the table of diagnostics.
typedef struct {
    const char *code, *title, *explanation;
} Explanation;

// All codes, in order.
const Explanation *compiler_explanations(size_t *count);
