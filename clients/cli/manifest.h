// manifest.h: nescd.json, which a stranger may have written.
#pragma once
#include "clients/cli/files.h"

#define MANIFEST_NAME "nescd.json"

// Paths are normalised, and relative to the file's folder. What it does not give is zero.
typedef struct {
    const char *entry, *output;
    CompileOptions options;
} Manifest;

// An option that names one file.
typedef struct {
    const char *flag;
    size_t offset;          // in CompileOptions
    const char *unreadable; // the diagnostic's code
} AssetOption;

// Ends with a zeroed row.
extern const AssetOption asset_options[];
const char **asset_option_in(CompileOptions *options, const AssetOption *asset);

// Returns what is wrong with the text, or NULL.
const char *manifest_parse(Arena *arena, Bytes text, Manifest *manifest);
// Prints why it fails.
Status manifest_read(Sandbox *sandbox, const char *path, Manifest *manifest);
