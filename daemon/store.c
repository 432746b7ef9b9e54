// store.c: the entries made from one file form a group, and so do all those of the runtime.
//
// A routine is made in about the time that a trip to the front process or a row in SQLite takes, so
// entries travel in groups. A group goes by its file's name without folders, and also keeps entries
// that were used earlier, for an undo, another branch, or another program with a file of that name.
// The files of a program that has very many share a few groups, by a hash of their names.
#include "daemon/store.h"
#include "daemon/group.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    // What a group keeps beyond the needs of recent builds.
    FILE_SPARE = 64 << 10,
    RUNTIME_SPARE = 512 << 10,
    RESTING_SIZE = 4 << 20, // of the groups that the last build did not name
    MANY_FILES = 48,
    SHARED_GROUPS = 16,
};

// No file has this name.
static const char runtime_name[] = "";

struct Store {
    CompilerCache interface;
    Backing backing;
    void *index; // a search tree of the groups' names
    List groups; // least recently named first
    uint64_t build;
    bool has_changes, has_many_files;
    Blob *missed_key; // the latest, which as a rule is put next
    Digest missed_digest;
};

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void drop_group(Store *store, Group *group) {
    tdelete(&group->name, &store->index, compare_names);
    list_remove(&store->groups, &group->link);
    group_free(group);
}

// Makes it if need be.
static Group *find_group(Store *store, const char *name) {
    char **node = tfind(&name, &store->index, compare_names);
    if (node)
        return (Group *)(*node - offsetof(Group, name));
    Group *group = group_new(name);
    allocated(tsearch(&group->name, &store->index, compare_names));
    list_append(&store->groups, &group->link);
    return group;
}

static Group *group_of_file(Store *store, const char *file) {
    const char *slash = strrchr(file, '/'), *name = slash ? slash + 1 : file;
    if (!store->has_many_files)
        return find_group(store, name);
    char letter = (char)('a' + XXH3_64bits(name, strlen(name)) % SHARED_GROUPS);
    return find_group(store, (char[]){'/', letter, '\0'});
}

static Group *group_for(Store *store, CachedKind kind, const char *file) {
    return kind == CACHED_RUNTIME_BLOCK ? find_group(store, runtime_name)
                                        : group_of_file(store, file);
}

// The group's own key has the compiler's digest, so a member's can do without.
static Digest of_kind(Digest digest, CachedKind kind) {
    digest.bytes[0] ^= (uint8_t)kind;
    return digest;
}

static bool get_entry(void *context, CachedKind kind, const char *file, Bytes key, Bytes *value) {
    Store *store = context;
    Digest plain = digest_of(key), digest = of_kind(plain, kind);
    if (group_get(group_for(store, kind, file), store->backing, &digest, value))
        return true;
    blob_release(store->missed_key);
    store->missed_key = blob_new(key.data, key.size);
    store->missed_digest = plain;
    return false;
}

static void put_entry(void *context, CachedKind kind, const char *file, Bytes key, Bytes value) {
    Store *store = context;
    const Blob *missed = store->missed_key;
    bool was_missed =
        key.size && missed && missed->size == key.size && !memcmp(missed->data, key.data, key.size);
    Digest digest = of_kind(was_missed ? store->missed_digest : digest_of(key), kind);
    group_put(group_for(store, kind, file), &digest, value);
    store->has_changes = true;
}

Store *store_open(Backing backing) {
    Store *store = HEAP_NEW(Store);
    *store = (Store){.interface = {store, get_entry, .put = put_entry}, .backing = backing};
    return store;
}

void store_close(Store *store) {
    for (Link *link = store->groups.first, *next; link; link = next) {
        next = link->next;
        drop_group(store, LINKED(Group, link));
    }
    blob_release(store->missed_key);
    free(store);
}

const CompilerCache *store_begin(Store *store, const CompileRequest *request, bool is_behind) {
    Arena arena = {0};
    VECTOR(Group *) wanted = {0};
    VECTOR(Digest) keys = {0};
    store->build++;
    store->has_many_files = request->file_count > MANY_FILES;
    for (size_t i = 0; i <= request->file_count; i++) {
        bool is_file = i < request->file_count;
        Group *group = is_file ? group_of_file(store, request->files[i].name)
                               : find_group(store, runtime_name);
        // The runtime's group is large, and soon has all that a tenant's programs use.
        if (!group->build || (is_behind && is_file && group->build != store->build)) {
            VECTOR_PUSH(&arena, wanted, group); // NOLINT(bugprone-sizeof-expression)
            VECTOR_PUSH(&arena, keys, group_key(group));
        }
        group->build = store->build;
        list_remove(&store->groups, &group->link);
        list_append(&store->groups, &group->link);
    }
    Blob **values = keys.count ? arena_zeroed(&arena, keys.count * sizeof(Blob *)) : NULL;
    if (values)
        store->backing.get(store->backing.context, keys.items, keys.count, values);
    for (uint32_t i = 0; values && i < wanted.count; i++) {
        if (values[i])
            group_read(wanted.items[i], values[i]);
        blob_release(values[i]);
    }
    arena_free(&arena);
    return &store->interface;
}

void store_end(Store *store) {
    size_t resting = 0;
    for (Link *link = store->groups.last, *previous; link; link = previous) {
        previous = link->previous;
        Group *group = LINKED(Group, link);
        if (group->build == store->build) {
            group_trim(group, *group->name ? FILE_SPARE : RUNTIME_SPARE);
        } else if ((resting += sizeof *group + strlen(group->name) + group->size) > RESTING_SIZE) {
            group_save(group, store->backing);
            drop_group(store, group);
        }
    }
}

bool store_has_changes(const Store *store) {
    return store->has_changes;
}

void store_save(Store *store) {
    for (Link *link = store->groups.first; link; link = link->next)
        group_save(LINKED(Group, link), store->backing);
    store->has_changes = false;
}

void store_save_runtime(Store *store) {
    group_save(find_group(store, runtime_name), store->backing);
}
