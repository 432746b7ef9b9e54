// project.c: finds the root and the entry, reads nescd.json, and lays the flags over it.
#include "clients/cli/project.h"
#include "clients/cli/manifest.h"
#include "compiler/base/source.h"
#include "daemon/service.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

const Option project_options[] = {
    {"chr", "FILE", "8 KiB of tiles; asset flags are relative to the source's folder", 0},
    {"nametable", "FILE", "a background of 1,024 bytes, for nes.load_background", 0},
    {"nametable-tiles", "FILE", "or its 960 tiles...", 0},
    {"nametable-attributes", "FILE", "...with its 64 attribute bytes", 0},
    {"metasprite", "FILE", "a metasprite in JSON; may be repeated", 0},
    {"collision-map", "FILE", "30 lines of 32 digits, for nes.background_collision", 0},
    {"mirroring", "KIND", "horizontal or vertical", 0},
    {"unit-folder", "DIR", "look for units here too; may be repeated", 0},
    {"allow", "DIR", "let the project use files in this folder; may be repeated", 0},
    {"optimize", "LEVEL", "-O0 turns the optimizer off, -O1 on", 'O'},
    {"disable", "PASSES", "skip some of " OPTIONAL_PASSES, 0},
    {"deny-warnings", NULL, "fail if there is a warning", 0},
    {"json", NULL, "print the result as JSON", 0},
    {0},
};

const char *project_path(const Project *project, const char *key) {
    Arena *arena = project->sandbox.arena;
    const char *folder = project->root;
    for (; strncmp(key, "../", 3) == 0; key += 3)
        folder = path_folder(arena, folder);
    const char *path = strcmp(key, ".") == 0 ? folder : path_join(arena, folder, key);
    return project->working ? path_relative(arena, path, project->working) : path;
}

// Anyone may leave a nescd.json in a shared folder such as /tmp. So another user's counts only
// where the user went on purpose: in or below the working folder, or beside the named source.
static bool trusts_manifest(const struct stat *link, const char *path, const char *folder,
                            const char *start, const char *working) {
    struct stat target;
    if (link->st_uid == geteuid() && (stat(path, &target) || target.st_uid == geteuid()))
        return true;
    return path_is_inside(folder, working) || (folder == start && !path_is_inside(working, folder));
}

// Its name as `folder` spells it. Listing is too dear to do in every folder up to the top.
static const char *manifest_name_in(Sandbox *sandbox, const char *folder) {
    Names names = sandbox_list(sandbox, folder);
    for (size_t i = 0; i < names.count; i++)
        if (strcasecmp(names.items[i], MANIFEST_NAME) == 0)
            return names.items[i];
    return MANIFEST_NAME;
}

// The path of the nearest nescd.json in or above `start`, or NULL.
static const char *find_manifest(Sandbox *sandbox, const char *start, const char *working) {
    for (const char *folder = start;; folder = path_folder(sandbox->arena, folder)) {
        const char *path = path_join(sandbox->arena, folder, MANIFEST_NAME);
        struct stat link;
        sandbox_stamp(sandbox, path);
        if (lstat(path, &link) != 0 && (folder == start || strcmp(folder, working) == 0))
            path = path_join(sandbox->arena, folder, manifest_name_in(sandbox, folder));
        if (lstat(path, &link) == 0 && trusts_manifest(&link, path, folder, start, working))
            return path;
        if (strcmp(folder, "/") == 0)
            return NULL;
    }
}

static bool is_program(Project *project, const char *key) {
    InputFile file = {.name = key};
    return !sandbox_read(&project->sandbox, project_path(project, key), NAMED_BY_PROJECT,
                         MAX_FILE_BYTES, &file.content) &&
           compiler_references(project->sandbox.arena, &file).is_program;
}

// A lone source is taken as it is, so that a mistake in its first line gets a diagnostic.
static Status find_entry(Project *project) {
    Arena *arena = project->sandbox.arena;
    Names names = sandbox_list(&project->sandbox, project->root);
    NameList sources = {0}, programs = {0};
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i][0] != '.' && text_ends_with(names.items[i], ".nsp"))
            VECTOR_PUSH(arena, sources, names.items[i]);
    Text list = {.arena = arena};
    for (uint32_t i = 0; i < sources.count; i++) {
        if (sources.count == 1 || is_program(project, sources.items[i])) {
            text_printf(&list, "%s%s", programs.count ? ", " : "", sources.items[i]);
            VECTOR_PUSH(arena, programs, sources.items[i]);
        }
    }
    if (programs.count == 0)
        return command_fail(STATUS_USAGE,
                            "no program in %s\nThat is a file whose name ends in .nsp and whose "
                            "first word is `program`.\nName a source file, or start a game with "
                            "'nescd-client new FOLDER'.",
                            project->root);
    if (programs.count > 1)
        return command_fail(STATUS_USAGE,
                            "there are several programs: %s\nName one, here or as \"entry\" in "
                            "nescd.json.",
                            list.data);
    project->entry = programs.items[0];
    return STATUS_DONE;
}

// `path` is absolute or relative to `folder`, which is a real path.
static const char *user_key(Project *project, const char *folder, const char *path) {
    Arena *arena = project->sandbox.arena;
    const char *whole = path_join(arena, folder, source_path(arena, NULL, path));
    const char *key = path_relative(arena, source_path(arena, NULL, whole), project->root);
    const char *actual = strchr(path, '\\') ? whole : path_join(arena, folder, path);
    VECTOR_PUSH(arena, project->user_files, (UserFile){key, actual});
    return key;
}

static void add_asset_flags(const Invocation *invocation, Project *project) {
    Arena *arena = invocation->arena;
    CompileOptions *options = &project->options;
    const char *folder = path_folder(arena, path_join(arena, project->root, project->entry));
    for (const AssetOption *asset = asset_options; asset->flag; asset++) {
        const char *path = command_value(invocation, asset->flag);
        if (path)
            *asset_option_in(options, asset) = *path ? user_key(project, folder, path) : NULL;
    }
    Names paths = command_values(invocation, "metasprite");
    NameList keys = {0};
    for (size_t i = 0; i < paths.count; i++)
        VECTOR_PUSH(arena, keys, user_key(project, folder, paths.items[i]));
    if (keys.count)
        options->metasprites = (Names){keys.items, keys.count};
}

static Status allow_folders(const Invocation *invocation, Project *project, const char *flag) {
    Names folders = command_values(invocation, flag);
    for (size_t i = 0; i < folders.count; i++) {
        int error = *folders.items[i] ? sandbox_allow(&project->sandbox, folders.items[i]) : ENOENT;
        if (error)
            return command_fail(STATUS_USAGE, "--%s %s: %s", flag, folders.items[i],
                                file_error_text(error));
    }
    return STATUS_DONE;
}

static Status add_unit_folders(const Invocation *invocation, Project *project) {
    Arena *arena = invocation->arena;
    const NameList *allowed = &project->sandbox.folders;
    uint32_t first = allowed->count;
    Status status = allow_folders(invocation, project, "unit-folder");
    NameList keys = {0};
    for (uint32_t i = first; i < allowed->count; i++)
        VECTOR_PUSH(arena, keys, path_relative(arena, allowed->items[i], project->root));
    for (size_t i = 0; i < project->options.unit_folders.count; i++)
        VECTOR_PUSH(arena, keys, project->options.unit_folders.items[i]);
    project->options.unit_folders = (Names){keys.items, keys.count};
    return status;
}

static bool are_known(const char *flag, Names words, const char *choices) {
    const char *unknown = options_find_unknown(words, choices);
    if (unknown)
        command_fail(STATUS_USAGE, "there is no '%s' to %s\nChoose from %s.", unknown, flag,
                     choices);
    return !unknown;
}

static Status add_flags(const Invocation *invocation, Project *project) {
    CompileOptions *options = &project->options;
    add_asset_flags(invocation, project);
    if (command_has(invocation, "mirroring"))
        options->mirroring = command_value(invocation, "mirroring");
    if (command_has(invocation, "emit"))
        options->emit = command_list(invocation, "emit");
    if (command_has(invocation, "disable"))
        options->disable = command_list(invocation, "disable");
    options->dump = command_list(invocation, "dump");
    options->dump_routine = command_value(invocation, "dump-routine");
    options->time = command_has(invocation, "time");
    options->deny_warnings |= command_has(invocation, "deny-warnings");
    if (!are_known("emit", options->emit, EMITTED_KINDS) ||
        !are_known("dump", options->dump, DUMPED_STAGES) ||
        !are_known("disable", options->disable, OPTIONAL_PASSES))
        return STATUS_USAGE;
    uint32_t level = !options->unoptimized;
    if (!command_number(invocation, "optimize", 0, 3, &level))
        return STATUS_USAGE;
    options->unoptimized = level == 0;
    return add_unit_folders(invocation, project);
}

static void choose_output(const Invocation *invocation, Project *project, const char *key) {
    project->output = command_value(invocation, "output");
    project->output_origin = project->output ? NAMED_BY_USER : NAMED_BY_PROJECT;
    if (project->output)
        return;
    const char *entry = project->entry, *dot = strrchr(path_name(entry), '.');
    int stem = (int)(dot ? (size_t)(dot - entry) : strlen(entry));
    key = key ? key : text_format(invocation->arena, "%.*s.nes", stem, entry);
    project->output = project_path(project, key);
}

// `start` is the real folder of the source called `name`, which is NULL if none was named.
static Status settle_entry(Project *project, Manifest *manifest, const char *start,
                           const char *name) {
    Arena *arena = project->sandbox.arena;
    project->entry = manifest->entry;
    project->options = manifest->options;
    if (!name)
        return project->entry ? STATUS_DONE : find_entry(project);
    const char *path = path_join(arena, start, name);
    project->entry = path_relative(arena, path, project->root);
    VECTOR_PUSH(arena, project->user_files, (UserFile){project->entry, path});
    // Another program of the project shares its root and units, but not its assets or output.
    if (manifest->entry && strcasecmp(manifest->entry, project->entry) != 0) {
        project->options = (CompileOptions){.unit_folders = manifest->options.unit_folders};
        manifest->output = NULL;
    }
    return STATUS_DONE;
}

static Status load_from(Invocation *invocation, Project *project, const char *start,
                        const char *name, const char *working) {
    const char *found = find_manifest(&project->sandbox, start, working);
    project->root = found ? path_folder(invocation->arena, found) : start;
    VECTOR_PUSH(invocation->arena, project->sandbox.folders, project->root);
    Manifest manifest = {0};
    Status status = allow_folders(invocation, project, "allow");
    if (!status && found)
        status =
            manifest_read(&project->sandbox, project_path(project, path_name(found)), &manifest);
    if (!status)
        status = settle_entry(project, &manifest, start, name);
    if (status)
        return status;
    choose_output(invocation, project, manifest.output);
    return add_flags(invocation, project);
}

Status project_load(Invocation *invocation, const char *source, Project *project) {
    Arena *arena = project->sandbox.arena = invocation->arena;
    const char *working = path_real(arena, ".");
    if (!working)
        return command_fail(STATUS_USAGE, "the working folder is gone: %s", strerror(errno));
    project->working = source && source[0] == '/' ? NULL : working;
    if (!source)
        return load_from(invocation, project, working, NULL, working);
    sandbox_stamp(&project->sandbox, source);
    struct stat status;
    const char *start = NULL;
    if (stat(source, &status) == 0)
        start = path_real(arena, S_ISDIR(status.st_mode) ? source : path_folder(arena, source));
    if (!start)
        return command_fail(STATUS_USAGE, "cannot read %s: %s", source, strerror(errno));
    return load_from(invocation, project, start, S_ISDIR(status.st_mode) ? NULL : path_name(source),
                     working);
}
