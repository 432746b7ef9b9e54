// store.c: the entries made from one file form a group, and so do all those of the runtime.
//
// A routine is made in about the time that a trip to the front process or a row in SQLite takes, so
// only whole groups travel. A group goes by its file's name without folders, and also keeps entries
// that were used earlier, for an undo, another branch, or another program with a file of that name.
// The files of a program that has very many share a few groups, by a hash of their names.
//
// A large value is worth a row and a trip of its own, which spares rewriting it with its group and
// fetching it in vain.
//
//     group = peak:8 { digest:32 size:4 value }    least recently used first; less large values
#include "daemon/store.h"
#include "cache/support.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MEMBER_HEADER = DIGEST_SIZE + sizeof(uint32_t),
    LARGE_VALUE = 24 << 10,
    // A group keeps twice its peak, and this much more.
    FILE_SPARE = 64 << 10,
    RUNTIME_SPARE = 512 << 10,
    RESTING_SIZE = 4 << 20, // of the groups that the last build did not name
    MANY_FILES = 48,
    SHARED_GROUPS = 16,
};

// No file has this name.
static const char runtime_name[] = "";

typedef struct {
    Link link;
    Digest digest;
    Bytes value;    // a large one has no `data` until it is wanted
    Blob *holder;   // of the value, unless that follows the member
    uint64_t build; // that used it last
    bool is_saved;  // if it is large
} Member;

typedef struct {
    Link link;
    const char *name; // follows the group
    void *index;      // a search tree of its members' digests
    List members;
    size_t size, used; // all of its members, and those of this build
    uint64_t peak;     // the most that a recent build used; small programs wear it down slowly
    uint64_t build;    // that named it last
    bool has_changed;
} Group;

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

static int compare_digests(const void *a, const void *b) {
    return memcmp(a, b, DIGEST_SIZE);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static size_t size_of(const Member *member) {
    return MEMBER_HEADER + member->value.size;
}

static Member *find_member(const Group *group, const Digest *digest) {
    char **node = tfind(digest, &group->index, compare_digests);
    return node ? (Member *)(*node - offsetof(Member, digest)) : NULL;
}

static bool is_large(Bytes value) {
    return value.size >= LARGE_VALUE;
}

// Without a holder, the value is copied.
static Member *add_member(Group *group, const Digest *digest, Bytes value, Blob *holder) {
    Member *member =
        allocated(malloc(sizeof *member + (holder || is_large(value) ? 0 : value.size)));
    *member = (Member){.digest = *digest, .value = value, .is_saved = holder || !value.data};
    if (holder) {
        member->holder = blob_retain(holder);
    } else if (!is_large(value)) {
        member->value.data = memcpy(member + 1, value.data, value.size);
    } else if (value.data) {
        member->holder = blob_new(value.data, value.size);
        member->value.data = member->holder->data;
    }
    allocated(tsearch(&member->digest, &group->index, compare_digests));
    list_append(&group->members, &member->link);
    group->size += size_of(member);
    return member;
}

static void free_member(void *digest) {
    Member *member = (Member *)((char *)digest - offsetof(Member, digest));
    blob_release(member->holder);
    free(member);
}

static void drop_member(Group *group, Member *member) {
    tdelete(&member->digest, &group->index, compare_digests);
    list_remove(&group->members, &member->link);
    group->size -= size_of(member);
    free_member(&member->digest);
}

static void use_member(const Store *store, Group *group, Member *member) {
    group->used += member->build == store->build ? 0 : size_of(member);
    member->build = store->build;
    list_remove(&group->members, &member->link);
    list_append(&group->members, &member->link);
}

static void read_members(Group *group, Blob *blob, size_t at) {
    // The few members that a later fetch adds would each keep a whole group alive.
    Blob *holder = group->members.first ? NULL : blob;
    while (blob->size - at >= MEMBER_HEADER) {
        const Digest *digest = (const Digest *)(blob->data + at);
        uint32_t size;
        memcpy(&size, digest + 1, sizeof size);
        at += MEMBER_HEADER;
        Bytes value = {size < LARGE_VALUE ? blob->data + at : NULL, size};
        if (value.data && (at += size) > blob->size)
            return;
        if (!find_member(group, digest))
            add_member(group, digest, value, value.data ? holder : NULL);
    }
}

static void read_group(Group *group, Blob *blob) {
    uint64_t peak;
    if (blob->size < sizeof peak)
        return;
    memcpy(&peak, blob->data, sizeof peak);
    read_members(group, blob, sizeof peak);
    peak = peak < group->size ? peak : group->size;
    group->peak = peak > group->peak ? peak : group->peak;
}

static Digest key_of(const Group *group) {
    return cache_digest("group", string_bytes(group->name));
}

static Digest key_of_large(const Member *member) {
    return cache_digest("value", (Bytes){member->digest.bytes, DIGEST_SIZE});
}

// Returns the member that takes its place, or NULL if the value is gone.
static Member *fetch_large(const Store *store, Group *group, Member *member) {
    Digest digest = member->digest, key = key_of_large(member);
    Blob *blob = NULL;
    store->backing.get(store->backing.context, &key, 1, &blob);
    drop_member(group, member);
    member = blob ? add_member(group, &digest, (Bytes){blob->data, blob->size}, blob) : NULL;
    blob_release(blob);
    return member;
}

static void save_large(const Store *store, Member *member) {
    Digest key = key_of_large(member);
    store->backing.put(store->backing.context, &key, member->holder);
    member->is_saved = true;
}

static void save_group(const Store *store, Group *group) {
    if (!group->has_changed)
        return;
    group->has_changed = false;
    size_t total = sizeof group->peak;
    for (const Link *link = group->members.first; link; link = link->next) {
        const Member *member = LINKED(const Member, link);
        total += is_large(member->value) ? MEMBER_HEADER : size_of(member);
    }
    Blob *blob = blob_new(NULL, total);
    uint8_t *at = mempcpy(blob->data, &group->peak, sizeof group->peak);
    for (Link *link = group->members.first; link; link = link->next) {
        Member *member = LINKED(Member, link);
        uint32_t size = (uint32_t)member->value.size;
        at = mempcpy(mempcpy(at, &member->digest, DIGEST_SIZE), &size, sizeof size);
        if (!is_large(member->value))
            at = mempcpy(at, member->value.data, size);
        else if (!member->is_saved)
            save_large(store, member);
    }
    Digest key = key_of(group);
    store->backing.put(store->backing.context, &key, blob);
    blob_release(blob);
}

static void drop_group(Store *store, Group *group) {
    tdestroy(group->index, free_member);
    tdelete(&group->name, &store->index, compare_names);
    list_remove(&store->groups, &group->link);
    free(group);
}

// Makes it if need be.
static Group *find_group(Store *store, const char *name) {
    char **node = tfind(&name, &store->index, compare_names);
    if (node)
        return (Group *)(*node - offsetof(Group, name));
    size_t size = strlen(name) + 1;
    Group *group = allocated(calloc(1, sizeof *group + size));
    group->name = memcpy(group + 1, name, size);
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
    Group *group = group_for(store, kind, file);
    Digest plain = digest_of(key), digest = of_kind(plain, kind);
    Member *member = find_member(group, &digest);
    if (member && !member->value.data)
        member = fetch_large(store, group, member);
    if (member) {
        use_member(store, group, member);
        *value = member->value;
    } else {
        blob_release(store->missed_key);
        store->missed_key = blob_new(key.data, key.size);
        store->missed_digest = plain;
    }
    return member;
}

static void put_entry(void *context, CachedKind kind, const char *file, Bytes key, Bytes value) {
    Store *store = context;
    Group *group = group_for(store, kind, file);
    const Blob *missed = store->missed_key;
    bool was_missed =
        key.size && missed && missed->size == key.size && !memcmp(missed->data, key.data, key.size);
    Digest digest = of_kind(was_missed ? store->missed_digest : digest_of(key), kind);
    Member *old = find_member(group, &digest);
    if (old)
        drop_member(group, old);
    use_member(store, group, add_member(group, &digest, value, NULL));
    store->has_changes = group->has_changed = true;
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
            VECTOR_PUSH(&arena, keys, key_of(group));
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
            read_group(wanted.items[i], values[i]);
        blob_release(values[i]);
    }
    arena_free(&arena);
    return &store->interface;
}

static void trim_group(Group *group) {
    if (group->used)
        group->peak -= group->peak / 16;
    group->peak = group->used > group->peak ? group->used : group->peak;
    group->used = 0;
    size_t most = 2 * group->peak + (*group->name ? FILE_SPARE : RUNTIME_SPARE);
    for (Link *link = group->members.first, *next; link && group->size > most; link = next) {
        next = link->next;
        drop_member(group, LINKED(Member, link));
    }
}

void store_end(Store *store) {
    size_t resting = 0;
    for (Link *link = store->groups.last, *previous; link; link = previous) {
        previous = link->previous;
        Group *group = LINKED(Group, link);
        if (group->build == store->build) {
            trim_group(group);
        } else if ((resting += sizeof *group + strlen(group->name) + group->size) > RESTING_SIZE) {
            save_group(store, group);
            drop_group(store, group);
        }
    }
}

bool store_has_changes(const Store *store) {
    return store->has_changes;
}

void store_save(Store *store) {
    for (Link *link = store->groups.first; link; link = link->next)
        save_group(store, LINKED(Group, link));
    store->has_changes = false;
}

void store_save_runtime(Store *store) {
    save_group(store, find_group(store, runtime_name));
}
