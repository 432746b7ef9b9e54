// group.c: a group is saved as one entry of the cache, but for its large values. Each of those is
// worth an entry and a trip of its own, which spares rewriting it and fetching it in vain.
//
//     group = peak:8 { digest:32 size:4 value }    least recently used first; less large values
#include "daemon/group.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { MEMBER_HEADER = DIGEST_SIZE + sizeof(uint32_t), LARGE_VALUE = 24 << 10 };

typedef struct {
    Link link;
    Digest digest;
    Bytes value;     // a large one has no `data` until it is wanted
    Blob *holder;    // of that data
    uint64_t round;  // in which it was last used
    bool is_unsaved; // matters only if it is large
} Member;

static int compare_digests(const void *a, const void *b) {
    return memcmp(a, b, DIGEST_SIZE);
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

// Takes over the reference to `holder`.
static Member *add_member(Group *group, const Digest *digest, Bytes value, Blob *holder) {
    Member *member = allocated(malloc(sizeof *member));
    *member = (Member){.digest = *digest, .value = value, .holder = holder};
    allocated(tsearch(&member->digest, &group->index, compare_digests));
    list_append(&group->members, &member->link);
    group->size += size_of(member);
    return member;
}

static Member *add_whole(Group *group, const Digest *digest, Blob *value) {
    return add_member(group, digest, (Bytes){value->data, value->size}, value);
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

static void use_member(Group *group, Member *member) {
    group->used += member->round == group->round ? 0 : size_of(member);
    member->round = group->round;
    list_remove(&group->members, &member->link);
    list_append(&group->members, &member->link);
}

static void read_members(Group *group, Blob *blob, size_t at) {
    // The few members that a later fetch adds would each keep a whole group alive.
    bool copies = group->members.first;
    while (blob->size - at >= MEMBER_HEADER) {
        const Digest *digest = (const Digest *)(blob->data + at);
        uint32_t size;
        memcpy(&size, digest + 1, sizeof size);
        at += MEMBER_HEADER;
        Bytes value = {size < LARGE_VALUE ? blob->data + at : NULL, size};
        if (value.data && (at += size) > blob->size)
            return;
        if (find_member(group, digest))
            continue;
        if (value.data && copies)
            add_whole(group, digest, blob_new(value.data, size));
        else
            add_member(group, digest, value, value.data ? blob_retain(blob) : NULL);
    }
}

void group_read(Group *group, Blob *blob) {
    uint64_t peak;
    if (blob->size < sizeof peak)
        return;
    memcpy(&peak, blob->data, sizeof peak);
    read_members(group, blob, sizeof peak);
    peak = peak < group->size ? peak : group->size;
    group->peak = peak > group->peak ? peak : group->peak;
}

Digest group_key(const Group *group) {
    return cache_digest("group", string_bytes(group->name));
}

static Digest key_of_large(const Member *member) {
    return cache_digest("value", digest_bytes(&member->digest));
}

// Returns the member that takes its place, or NULL if the value is gone.
static Member *fetch_large(Group *group, Backing backing, Member *member) {
    Digest digest = member->digest, key = key_of_large(member);
    Blob *blob = NULL;
    backing.get(backing.context, &key, 1, &blob);
    drop_member(group, member);
    return blob ? add_whole(group, &digest, blob) : NULL;
}

static void save_large(Backing backing, Member *member) {
    Digest key = key_of_large(member);
    backing.put(backing.context, &key, member->holder);
    member->is_unsaved = false;
}

void group_save(Group *group, Backing backing) {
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
        else if (member->is_unsaved)
            save_large(backing, member);
    }
    Digest key = group_key(group);
    backing.put(backing.context, &key, blob);
    blob_release(blob);
}

bool group_get(Group *group, Backing backing, const Digest *digest, Bytes *value) {
    Member *member = find_member(group, digest);
    if (member && !member->value.data)
        member = fetch_large(group, backing, member);
    if (!member)
        return false;
    use_member(group, member);
    *value = member->value;
    return true;
}

void group_put(Group *group, const Digest *digest, Bytes value) {
    Member *old = find_member(group, digest);
    if (old)
        drop_member(group, old);
    Member *member = add_whole(group, digest, blob_new(value.data, value.size));
    use_member(group, member);
    member->is_unsaved = group->has_changed = true;
}

void group_trim(Group *group, size_t spare) {
    if (group->used)
        group->peak -= group->peak / 16;
    group->peak = group->used > group->peak ? group->used : group->peak;
    group->used = 0;
    group->round++;
    size_t most = 2 * group->peak + spare;
    for (Link *link = group->members.first, *next; link && group->size > most; link = next) {
        next = link->next;
        drop_member(group, LINKED(Member, link));
    }
}

Group *group_new(const char *name) {
    size_t size = strlen(name) + 1;
    Group *group = allocated(malloc(sizeof *group + size));
    *group = (Group){.name = memcpy(group + 1, name, size), .round = 1};
    return group;
}

void group_free(Group *group) {
    tdestroy(group->index, free_member);
    free(group);
}
