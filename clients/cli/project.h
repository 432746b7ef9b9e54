// project.h: what to build and where to put it, from the command line and nescd.json.
#pragma once
#include "clients/cli/invocation.h"

enum { MAX_FILE_BYTES = 16 << 20 };

// A file that the command line named, and that the project's rules therefore do not bind.
typedef struct {
    const char *key, *path;
} UserFile;

// Keys name files in the request, relative to the root.
typedef struct {
    Sandbox sandbox;
    const char *root;    // a real path
    const char *working; // the working folder; NULL if paths are to be shown as absolute
    const char *entry;   // a key
    const char *output;  // a path
    PathOrigin output_origin;
    CompileOptions options;
    VECTOR(UserFile) user_files;
} Project;

// `project` starts zeroed but for `sandbox.keeps_stamps`. `source` is a file, a folder or NULL.
// Prints why it fails.
Status project_load(Invocation *invocation, const char *source, Project *project);

// Where the file of a key lies, in the form in which messages name it.
const char *project_path(const Project *project, const char *key);
