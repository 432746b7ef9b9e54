// gather.c: follows `uses` and asset paths from the entry, breadth first.
#include "clients/cli/gather.h"
#include "clients/cli/manifest.h"
#include "compiler/base/plaintext.h"
#include "compiler/base/source.h"
#include "compiler/base/table.h"
#include "daemon/service.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

// No request may be larger, so gathering stops there.
enum { MAX_TOTAL_BYTES = 64 << 20, MAX_LOOKUPS = 4096, MAX_REFUSALS = 100 };

#define CODE_UNREADABLE "E7005"
#define CODE_METASPRITE_UNREADABLE "E6012"

typedef struct {
    const char *key;
    Names names;
    bool is_outside;
    // The names that differ only in letter case form a chain of positions, counted from 1.
    Table first_spellings;
    uint32_t *next_spellings; // NULL until the folder is searched for a unit
} Listing;

enum { OF_FILE, OF_LISTING };

// Where a file is named: as `text`, in the gathered file `file`.
typedef struct {
    uint32_t file;
    const char *text, *code;
    bool follows;       // what it names in turn is needed too
    bool may_be_unused; // as are the parts of an asset that the program does not pick
} Mention;

typedef struct {
    Arena *arena;
    Project *project;
    Gathered *gathered;
    VECTOR(InputFile) files;
    VECTOR(uint32_t) queue; // files whose references are wanted
    VECTOR(Listing) listings;
    Table positions;             // from 1, by key: in `files` and in `listings`
    Table queued, units, failed; // sets: of keys, of units looked for, of keys that were not read
    size_t total_bytes;
    bool is_full;
} Gatherer;

// False if the set has it already.
static bool add_to_set(Gatherer *g, Table *set, const char *name) {
    if (table_get(set, 0, string_bytes(name)))
        return false;
    table_put(g->arena, set, 0, string_bytes(name), 1);
    return true;
}

// The result lasts until the next call.
static Listing *list_folder(Gatherer *g, const char *key) {
    uint32_t position = table_get(&g->positions, OF_LISTING, string_bytes(key));
    if (position)
        return &g->listings.items[position - 1];
    Sandbox *sandbox = &g->project->sandbox;
    const char *path = project_path(g->project, key);
    Listing listing = {key, sandbox_list(sandbox, path),
                       .is_outside = sandbox_check(sandbox, path) != 0};
    VECTOR_PUSH(g->arena, g->listings, listing);
    table_put(g->arena, &g->positions, OF_LISTING, string_bytes(key), g->listings.count);
    return &g->listings.items[g->listings.count - 1];
}

// The key as the disk spells it. Projects from Windows and macOS rely on names that are only alike.
static const char *match_case(Gatherer *g, const char *key) {
    const char *matched = ".";
    char *rest = arena_string(g->arena, key, strlen(key));
    for (const char *part; (part = strsep(&rest, "/"));) {
        Names names = list_folder(g, matched)->names;
        size_t count = strcmp(part, "..") == 0 || names_contain(names, part);
        for (size_t i = 0, exact = count; i < names.count && !exact; i++) {
            if (plaintext_alike(names.items[i], part)) {
                part = names.items[i];
                count++;
            }
        }
        if (count != 1)
            return NULL;
        matched = path_join(g->arena, matched, part);
    }
    return matched;
}

static void place_at_mention(Gatherer *g, Mention mention, Diagnostic *diagnostic) {
    const InputFile *file = &g->files.items[mention.file];
    Build finder = {.arena = g->arena};
    FileId id = source_add(&finder, file->name, file->content, false);
    Bytes text = finder.sources.items[id].content;
    size_t length = mention.text ? strlen(mention.text) : 0;
    const uint8_t *at = length ? memmem(text.data, text.size, mention.text, length) : NULL;
    uint32_t offset = at ? (uint32_t)(at - text.data) : 0;
    Position start = source_position(&finder, id, offset);
    Position end = source_position(&finder, id, at ? offset + (uint32_t)length : 0);
    diagnostic->file = file->name;
    diagnostic->line = start.line;
    diagnostic->column = start.column;
    diagnostic->end_line = end.line;
    diagnostic->end_column = end.column;
}

static void refuse(Gatherer *g, Mention mention, const char *key, const char *why,
                   const char *hint) {
    Diagnostic diagnostic = {
        .is_error = true,
        .code = mention.code,
        .message = text_format(g->arena, "cannot use %s: %s", key, why),
        .hint = hint,
    };
    place_at_mention(g, mention, &diagnostic);
    VECTOR_PUSH(g->arena, g->gathered->refusals, diagnostic);
    g->is_full |= g->gathered->refusals.count == MAX_REFUSALS;
}

static const char *hint_for(int error) {
    switch (error) {
    case FILE_OUTSIDE:
        return "copy it into the project or, if you trust the project, pass --allow with its "
               "folder";
    case EFBIG: return "a file may have at most 16 MiB";
    default: return "name a regular file that you may read";
    }
}

static const UserFile *find_user_file(const Project *project, const char *key) {
    for (uint32_t i = 0; i < project->user_files.count; i++)
        if (strcmp(project->user_files.items[i].key, key) == 0)
            return &project->user_files.items[i];
    return NULL;
}

static int read_file(Gatherer *g, const char *key, const char *path, PathOrigin origin) {
    InputFile file = {.name = key};
    int error = sandbox_read(&g->project->sandbox, path, origin, MAX_FILE_BYTES, &file.content);
    if (error)
        return error;
    g->total_bytes += file.content.size;
    VECTOR_PUSH(g->arena, g->files, file);
    table_put(g->arena, &g->positions, OF_FILE, string_bytes(key), g->files.count);
    VECTOR_PUSH(g->arena, g->gathered->stamps, g->project->sandbox.last_read);
    return 0;
}

static bool is_missing(int error) {
    return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG;
}

// The file's index, or the index that it would get.
static uint32_t index_of(const Gatherer *g, const char *key) {
    uint32_t position = table_get(&g->positions, OF_FILE, string_bytes(key));
    return position ? position - 1 : g->files.count;
}

// Reads the file unless that is done.
static int obtain(Gatherer *g, const char *key, uint32_t *index) {
    if ((*index = index_of(g, key)) < g->files.count)
        return 0;
    const UserFile *named = find_user_file(g->project, key);
    PathOrigin origin = named ? NAMED_BY_USER : NAMED_BY_PROJECT;
    int error = read_file(g, key, named ? named->path : project_path(g->project, key), origin);
    if ((error != ENOENT && error != FILE_OUTSIDE) || !(key = match_case(g, key)))
        return error;
    if ((*index = index_of(g, key)) < g->files.count)
        return 0;
    return read_file(g, key, project_path(g->project, key), origin);
}

static void enqueue(Gatherer *g, uint32_t index) {
    if (add_to_set(g, &g->queued, g->files.items[index].name))
        VECTOR_PUSH(g->arena, g->queue, index);
}

static void add_file(Gatherer *g, const char *key, Mention mention) {
    // An absolute path is the compiler's to refuse.
    if (!key || !*key || *key == '/' || g->is_full || table_get(&g->failed, 0, string_bytes(key)))
        return;
    uint32_t index;
    int error = obtain(g, key, &index);
    // Whether or not it exists. The compiler names it if it turns out to be needed.
    if (error == FILE_OUTSIDE && mention.may_be_unused && strncmp(key, "../", 3) == 0)
        return;
    if (error)
        add_to_set(g, &g->failed, key);
    else if (mention.follows)
        enqueue(g, index);
    if (error && !is_missing(error)) {
        refuse(g, mention, key, file_error_text(error), hint_for(error));
    } else if (g->files.count > MAX_FILES || g->total_bytes > MAX_TOTAL_BYTES ||
               g->failed.count > MAX_LOOKUPS) {
        mention.code = CODE_UNREADABLE;
        refuse(g, mention, key, "the program names too much",
               "a program may have at most 1,024 files, with 64 MiB in all");
        g->is_full = true;
    }
}

static void chain_spellings(Arena *arena, Listing *listing) {
    uint32_t *next = listing->next_spellings =
        ARENA_ARRAY(arena, uint32_t, listing->names.count + 1);
    listing->first_spellings.ignores_case = true;
    for (uint32_t position = 1; position <= listing->names.count; position++) {
        Bytes name = string_bytes(listing->names.items[position - 1]);
        uint32_t first = table_get(&listing->first_spellings, 0, name);
        if (first) {
            next[position] = next[first];
            next[first] = position;
        } else {
            table_put(arena, &listing->first_spellings, 0, name, position);
        }
    }
}

// Adds every spelling, so that the compiler can say when there are two.
static bool add_unit_from(Gatherer *g, const char *folder, const char *name, Mention mention) {
    Listing *listing = list_folder(g, folder);
    const char *spelled =
        listing->is_outside || !listing->names.count ? match_case(g, folder) : NULL;
    listing = list_folder(g, spelled ? spelled : folder);
    if (listing->is_outside) { // whatever it holds
        refuse(g, mention, text_format(g->arena, "the unit folder %s", folder),
               file_error_text(FILE_OUTSIDE), hint_for(FILE_OUTSIDE));
        return true;
    }
    if (!listing->next_spellings)
        chain_spellings(g->arena, listing);
    Listing in = *listing;
    uint32_t first = table_get(&in.first_spellings, 0, string_bytes(name));
    for (uint32_t position = first; position; position = in.next_spellings[position])
        add_file(g, path_join(g->arena, in.key, in.names.items[position - 1]), mention);
    return first;
}

static void add_unit(Gatherer *g, const char *unit, Mention mention) {
    if (g->units.count > MAX_LOOKUPS || !add_to_set(g, &g->units, unit))
        return;
    const char *name = text_format(g->arena, "%s.nsp", unit);
    Names folders = g->project->options.unit_folders;
    bool found = add_unit_from(g, path_folder(g->arena, g->files.items[0].name), name, mention);
    for (size_t i = 0; i < folders.count && !found; i++)
        found = add_unit_from(g, folders.items[i], name, mention);
}

static void add_references(Gatherer *g, uint32_t index) {
    InputFile file = g->files.items[index];
    FileReferences references = compiler_references(g->arena, &file);
    g->files.items[index].parsed = references.parsed;
    Mention mention = {.file = index, .code = CODE_UNREADABLE, .follows = true};
    mention.may_be_unused = index > 0 && !text_ends_with(file.name, ".nsp");
    for (size_t i = 0; i < references.units.count; i++) {
        mention.text = references.units.items[i];
        add_unit(g, mention.text, mention);
    }
    for (size_t i = 0; i < references.files.count; i++) {
        mention.text = references.files.items[i];
        add_file(g, source_path(g->arena, file.name, mention.text), mention);
    }
}

static void add_option_files(Gatherer *g) {
    CompileOptions *options = &g->project->options;
    for (const AssetOption *asset = asset_options; asset->flag; asset++)
        add_file(g, *asset_option_in(options, asset), (Mention){.code = asset->unreadable});
    for (size_t i = 0; i < options->metasprites.count; i++)
        add_file(g, options->metasprites.items[i], (Mention){.code = CODE_METASPRITE_UNREADABLE});
}

static int compare_places(const void *left, const void *right) {
    const Diagnostic *a = left, *b = right;
    int order = strcmp(a->file, b->file);
    order = order ? order : (a->line > b->line) - (a->line < b->line);
    order = order ? order : (a->column > b->column) - (a->column < b->column);
    return order ? order : strcmp(a->message, b->message);
}

Status gather_program(Project *project, Gathered *gathered) {
    *gathered = (Gathered){0};
    Gatherer g = {.arena = project->sandbox.arena, .project = project, .gathered = gathered};
    uint32_t entry;
    int error = obtain(&g, project->entry, &entry);
    if (error)
        return command_fail(STATUS_USAGE, "cannot read %s: %s",
                            project_path(project, project->entry), file_error_text(error));
    enqueue(&g, entry);
    add_option_files(&g);
    for (uint32_t next = 0; next < g.queue.count && !g.is_full; next++)
        add_references(&g, g.queue.items[next]);
    if (gathered->refusals.count)
        qsort(gathered->refusals.items, gathered->refusals.count, sizeof(Diagnostic),
              compare_places);
    gathered->request = (CompileRequest){.entry = g.files.items[entry].name,
                                         .files = g.files.items,
                                         .file_count = g.files.count,
                                         .options = project->options};
    return STATUS_DONE;
}
