// options.h: the table of build options. Requests, forms, digests and `rpc.discover` all read it.
#pragma once
#include "daemon/internal.h"

typedef enum { OPTION_FLAG, OPTION_STRING, OPTION_LIST } OptionType;
typedef enum { NAMES_NO_PATH, NAMES_FILE, NAMES_FOLDER } OptionPath;

typedef struct {
    const char *name;
    size_t offset; // in CompileOptions
    OptionType type;
    OptionPath path;
    const char *description;
    const char *choices; // with commas between them; NULL if any value will do
} Option;

extern const Option option_table[];
extern const size_t option_count;

const Option *option_find(const char *name);

// An option's value as a list: empty if it is not set, and "true" for a flag that is.
Names option_values(const Option *option, const CompileOptions *options);
void option_set(const Option *option, CompileOptions *options, Names values);
