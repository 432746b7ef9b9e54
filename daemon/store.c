// store.c: modules and assets are entries of their own; routines are kept in groups.
//
// A routine is made in about the time that a trip to the front process or a row in SQLite takes, so
// all routines of a module share one entry, which a build fetches at most once and puts at most
// once. A key names its group in its bytes up to the first zero.
//
//     group = header { digest:32 size:4 value }    most recently used first
#include "daemon/store.h"
#include "cache/support.h"

#include <stdlib.h>
#include <string.h>

enum {
    MEMBER_HEADER = DIGEST_SIZE + sizeof(uint32_t),
    FIRST_SLOTS = 256,
    // A worker that wrote a module's group this lately is in a stream of builds. Their misses are
    // new code, which the front process does not have either.
    FRESH = 20 * MILLISECOND,
};

typedef struct {
    int64_t written; // by `clock_now`
    uint64_t peak;   // the most bytes that a recent build used; small programs wear it down slowly
} GroupHeader;

// A group keeps twice its peak, and this much more. Old routines serve an undo, another branch or
// another program with a file of that name; runtime blocks serve all other programs.
static const size_t spare_bytes[CACHED_KIND_COUNT] = {
    [CACHED_ROUTINE] = 4 << 10, [CACHED_RUNTIME_BLOCK] = 256 << 10};

typedef struct Member {
    const Digest *digest;
    Bytes value;
    bool is_used;
    struct Member *next;
} Member;

typedef struct Group {
    Member as_member; // so that the table finds groups too
    CachedKind kind;
    Member *first, **end;
    GroupHeader header;
    bool is_current, has_changed;
    struct Group *next;
} Group;

struct Store {
    CompilerCache interface;
    Cache *near;
    const FarCache *far;
    Arena arena;
    Member **slots; // open addressing; a digest is its own hash
    size_t slot_count, member_count;
    Group *groups;
    VECTOR(Blob *) held;
    Group *last_group; // neighbouring routines mostly share one
    Bytes last_name;
    Text last_key; // a miss is followed by a put, which need not hash the key again
    Digest last_digest;
};

static Member **find_slot(Store *store, const Digest *digest) {
    size_t at;
    memcpy(&at, digest, sizeof at);
    for (;; at++) {
        Member **slot = &store->slots[at & (store->slot_count - 1)];
        if (!*slot || memcmp((*slot)->digest, digest, DIGEST_SIZE) == 0)
            return slot;
    }
}

static void resize(Store *store, size_t count) {
    Member **old = store->slots;
    size_t old_count = store->slot_count;
    store->slots = arena_zeroed(&store->arena, count * sizeof(Member *));
    store->slot_count = count;
    for (size_t i = 0; i < old_count; i++)
        if (old[i])
            *find_slot(store, old[i]->digest) = old[i];
}

static void insert(Store *store, Member *member) {
    if (++store->member_count > store->slot_count / 2)
        resize(store, store->slot_count * 4);
    *find_slot(store, member->digest) = member;
}

static Member *add_member(Store *store, Group *group, const Digest *digest, Bytes value) {
    Member *member = *find_slot(store, digest);
    if (member)
        return member;
    member = ARENA_NEW(&store->arena, Member);
    *member = (Member){.digest = digest, .value = value};
    insert(store, member);
    *group->end = member;
    group->end = &member->next;
    return member;
}

static Blob *hold(Store *store, Blob *blob) {
    if (blob)
        VECTOR_PUSH(&store->arena, store->held, blob); // NOLINT(bugprone-sizeof-expression)
    return blob;
}

static Blob *get_near(Store *store, const Digest *digest) {
    return hold(store, cache_get(store->near, &(CacheKey){.digest = *digest}));
}

static Blob *get_far(Store *store, const Digest *digest) {
    Blob *value = store->far ? store->far->get(store->far->context, digest) : NULL;
    if (value)
        cache_put(store->near, &(CacheKey){.digest = *digest}, value);
    return hold(store, value);
}

static void put_and_release(Store *store, const Digest *digest, Blob *value) {
    cache_put(store->near, &(CacheKey){.digest = *digest}, value);
    if (store->far)
        store->far->put(store->far->context, digest, value);
    blob_release(value);
}

static void read_members(Store *store, Group *group, const Blob *blob) {
    if (!blob || blob->size < sizeof group->header)
        return;
    memcpy(&group->header, blob->data, sizeof group->header);
    for (size_t at = sizeof group->header; blob->size - at >= MEMBER_HEADER;) {
        const uint8_t *header = blob->data + at;
        uint32_t size;
        memcpy(&size, header + DIGEST_SIZE, sizeof size);
        at += MEMBER_HEADER;
        if (size > blob->size - at)
            return;
        add_member(store, group, (const Digest *)header, (Bytes){blob->data + at, size});
        at += size;
    }
}

static Group *find_group(Store *store, CachedKind kind, Bytes key) {
    Bytes name = {key.data, strnlen((const char *)key.data, key.size)};
    if (store->last_group && store->last_group->kind == kind &&
        store->last_name.size == name.size &&
        memcmp(store->last_name.data, name.data, name.size) == 0)
        return store->last_group;
    Digest digest =
        cache_digest(kind == CACHED_ROUTINE ? "module's routines" : "runtime file", name);
    Group *group = (Group *)*find_slot(store, &digest);
    if (!group) {
        group = ARENA_NEW(&store->arena, Group);
        *group = (Group){.kind = kind, .end = &group->first, .next = store->groups};
        group->as_member.digest = arena_copy(&store->arena, &digest, sizeof digest);
        store->groups = group;
        insert(store, &group->as_member);
        read_members(store, group, get_near(store, &digest));
        group->is_current = kind == CACHED_ROUTINE &&
                            (uint64_t)clock_now() - (uint64_t)group->header.written < FRESH;
    }
    store->last_name = (Bytes){arena_copy(&store->arena, name.data, name.size), name.size};
    return store->last_group = group;
}

// The group's own key has the compiler's digest, so a member's can do without.
static const Digest *member_digest(Store *store, Bytes key) {
    Text *last = &store->last_key;
    if (!last->data || last->size != key.size || memcmp(last->data, key.data, key.size) != 0) {
        last->size = 0;
        text_append(last, key.data, key.size);
        store->last_digest = digest_of(key);
    }
    return &store->last_digest;
}

static bool get_single(Store *store, CachedKind kind, Bytes key, Bytes *value) {
    if (store->far && store->far->lacks(store->far->context, key))
        return false;
    Digest digest = cache_digest(cached_kind_names[kind], key);
    Blob *blob = get_near(store, &digest);
    blob = blob ? blob : get_far(store, &digest);
    if (blob)
        *value = (Bytes){blob->data, blob->size};
    return blob;
}

static bool get_entry(void *context, CachedKind kind, Bytes key, Bytes *value) {
    Store *store = context;
    if (!spare_bytes[kind])
        return get_single(store, kind, key, value);
    Group *group = find_group(store, kind, key);
    const Digest *digest = member_digest(store, key);
    Member *member = *find_slot(store, digest);
    if (!member && !group->is_current) {
        group->is_current = true;
        read_members(store, group, get_far(store, group->as_member.digest));
        member = *find_slot(store, digest);
    }
    if (member) {
        member->is_used = true;
        *value = member->value;
    }
    return member;
}

static void put_entry(void *context, CachedKind kind, Bytes key, Bytes value) {
    Store *store = context;
    if (!spare_bytes[kind]) {
        Digest digest = cache_digest(cached_kind_names[kind], key);
        put_and_release(store, &digest, blob_new(value.data, value.size));
        return;
    }
    Group *group = find_group(store, kind, key);
    const Digest *digest = arena_copy(&store->arena, member_digest(store, key), DIGEST_SIZE);
    value.data = arena_copy(&store->arena, value.data, value.size);
    add_member(store, group, digest, value)->is_used = true;
    group->has_changed = true;
}

static void write_members(Text *text, const Group *group, bool used, size_t limit) {
    for (const Member *member = group->first; member; member = member->next) {
        uint32_t size = (uint32_t)member->value.size;
        if (member->is_used != used || text->size + MEMBER_HEADER + size > limit)
            continue;
        text_append(text, member->digest, DIGEST_SIZE);
        text_append(text, &size, sizeof size);
        text_append(text, member->value.data, size);
    }
}

static void put_group(Store *store, const Group *group, Text *text) {
    GroupHeader header = {clock_now(), group->header.peak - group->header.peak / 16};
    text->size = 0;
    text_append(text, &header, sizeof header);
    write_members(text, group, true, SIZE_MAX);
    header.peak = text->size > header.peak ? text->size : header.peak;
    memcpy(text->data, &header, sizeof header);
    write_members(text, group, false, 2 * header.peak + spare_bytes[group->kind]);
    put_and_release(store, group->as_member.digest, blob_new(text->data, text->size));
}

Store *store_open(Cache *near, const FarCache *far) {
    Store *store = HEAP_NEW(Store);
    *store = (Store){.interface = {store, get_entry, put_entry}, .near = near, .far = far};
    store->last_key.arena = &store->arena;
    resize(store, FIRST_SLOTS);
    return store;
}

const CompilerCache *store_interface(Store *store) {
    return &store->interface;
}

void store_close(Store *store) {
    Text text = {.arena = &store->arena};
    for (const Group *group = store->groups; group; group = group->next)
        if (group->has_changed)
            put_group(store, group, &text);
    for (uint32_t i = 0; i < store->held.count; i++)
        blob_release(store->held.items[i]);
    arena_free(&store->arena);
    free(store);
}
