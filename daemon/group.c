// group.c: a group is saved as one entry of the cache, which is read whole and rewritten at each
// change. So that it stays small, values move out into packs, which are written once, and fetched
// only if one of their values is wanted. A large value has a pack to itself.
//
//     group = peak:8 { member }    least recently used first
//     pack = { member }
//     member = digest:32 size:4 pack:8 [ value ]    the value follows if `pack` is 0
#include "daemon/group.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    MEMBER_HEADER = DIGEST_SIZE + sizeof(uint32_t) + sizeof(uint64_t),
    LARGE_VALUE = 24 << 10,
    // Loose values are packed from these sizes on. Packing those in use costs every build a trip.
    MOST_LOOSE = 64 << 10,
    MOST_IDLE = 12 << 10,
};

typedef struct {
    Link link;
    Digest digest;
    Bytes value;    // without `data` until its pack is fetched
    Blob *holder;   // of that data
    uint64_t pack;  // 0 if it is in none
    uint64_t round; // in which it was last used
} Member;

static size_t size_of(const Member *member) {
    return MEMBER_HEADER + member->value.size;
}

static bool is_large(const Member *member) {
    return member->value.size >= LARGE_VALUE;
}

static Member *find_member(const Group *group, const Digest *digest) {
    char **node = tfind(digest, &group->index, digest_compare);
    return node ? (Member *)(*node - offsetof(Member, digest)) : NULL;
}

static Member *add_member(Group *group, Member fields) {
    Member *member = allocated(malloc(sizeof *member));
    *member = fields;
    allocated(tsearch(&member->digest, &group->index, digest_compare));
    list_append(&group->members, &member->link);
    group->size += size_of(member);
    return member;
}

static void copy_value(Member *member) {
    Blob *copy = blob_new(member->value.data, member->value.size);
    blob_release(member->holder);
    member->holder = copy;
    member->value.data = copy->data;
}

static void free_member(void *digest) {
    Member *member = (Member *)((char *)digest - offsetof(Member, digest));
    blob_release(member->holder);
    free(member);
}

static void drop_member(Group *group, Member *member) {
    tdelete(&member->digest, &group->index, digest_compare);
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

// False at the end of `blob`.
static bool read_member(const Blob *blob, size_t *at, Member *member) {
    if (*at + MEMBER_HEADER > blob->size)
        return false;
    const uint8_t *header = blob->data + *at;
    uint32_t size;
    *member = (Member){.digest = *(const Digest *)header};
    memcpy(&size, header + DIGEST_SIZE, sizeof size);
    memcpy(&member->pack, header + DIGEST_SIZE + sizeof size, sizeof member->pack);
    member->value = (Bytes){member->pack ? NULL : header + MEMBER_HEADER, size};
    size_t room = blob->size - (*at += MEMBER_HEADER);
    *at += member->pack ? 0 : size;
    return member->pack || size <= room;
}

static uint8_t *write_member(uint8_t *at, const Member *member) {
    uint32_t size = (uint32_t)member->value.size;
    at = mempcpy(mempcpy(at, &member->digest, DIGEST_SIZE), &size, sizeof size);
    at = mempcpy(at, &member->pack, sizeof member->pack);
    return member->pack ? at : mempcpy(at, member->value.data, size);
}

void group_read(Group *group, Blob *blob) {
    uint64_t peak;
    if (blob->size < sizeof peak)
        return;
    // The few members that a later fetch adds would each keep a whole group alive.
    bool copies = group->members.first;
    Member saved;
    for (size_t at = sizeof peak; read_member(blob, &at, &saved);) {
        Member *member = find_member(group, &saved.digest) ? NULL : add_member(group, saved);
        if (member && !saved.pack && copies)
            copy_value(member);
        else if (member && !saved.pack)
            member->holder = blob_retain(blob);
    }
    memcpy(&peak, blob->data, sizeof peak);
    peak = peak < group->size ? peak : group->size;
    group->peak = peak > group->peak ? peak : group->peak;
}

Digest group_key(const Group *group) {
    return cache_digest("group", string_bytes(group->name));
}

static Digest key_of_pack(uint64_t pack) {
    return cache_digest("pack", (Bytes){(const uint8_t *)&pack, sizeof pack});
}

// Its members get their values or, if the cache has lost them, go.
static void fetch_pack(Group *group, Backing backing, uint64_t pack) {
    Digest key = key_of_pack(pack);
    Blob *blob = NULL;
    backing.get(backing.context, &key, 1, &blob);
    Member saved;
    for (size_t at = 0; blob && read_member(blob, &at, &saved);) {
        Member *member = saved.pack ? NULL : find_member(group, &saved.digest);
        if (member && member->pack == pack && !member->value.data &&
            member->value.size == saved.value.size) {
            member->value = saved.value;
            member->holder = blob_retain(blob);
        }
    }
    group->fetched += blob ? blob->size : 0;
    blob_release(blob);
    for (Link *link = group->members.first, *next; link; link = next) {
        next = link->next;
        Member *member = LINKED(Member, link);
        if (member->pack == pack && !member->value.data)
            drop_member(group, member);
    }
}

// Of the members from `first` up to `end`, those that are in no pack.
static size_t loose_size(const Link *first, const Link *end) {
    size_t size = 0;
    for (const Link *link = first; link != end; link = link->next)
        size += LINKED(const Member, link)->pack ? 0 : size_of(LINKED(const Member, link));
    return size;
}

static void pack_loose(Backing backing, Link *first, const Link *end) {
    Blob *blob = blob_new(NULL, loose_size(first, end));
    uint8_t *at = blob->data;
    for (Link *link = first; link != end; link = link->next)
        if (!LINKED(Member, link)->pack)
            at = write_member(at, LINKED(Member, link));
    // A collision could only cause a miss, since a pack names its members.
    uint64_t pack = XXH3_64bits(blob->data, blob->size) | 1;
    for (Link *link = first; link != end; link = link->next)
        if (!LINKED(Member, link)->pack)
            LINKED(Member, link)->pack = pack;
    Digest key = key_of_pack(pack);
    backing.put(backing.context, &key, blob);
    blob_release(blob);
}

static void pack_excess(Group *group, Backing backing) {
    Link *first = group->members.first, *in_use = first;
    for (Link *link = first; link; link = link->next)
        if (!LINKED(Member, link)->pack && is_large(LINKED(Member, link)))
            pack_loose(backing, link, link->next);
    while (in_use && LINKED(Member, in_use)->round + 1 < group->round)
        in_use = in_use->next;
    if (loose_size(first, in_use) >= MOST_IDLE)
        pack_loose(backing, first, in_use);
    if (loose_size(in_use, NULL) >= MOST_LOOSE)
        pack_loose(backing, in_use, NULL);
}

void group_save(Group *group, Backing backing) {
    if (!group->has_changed)
        return;
    group->has_changed = false;
    pack_excess(group, backing);
    Link *first = group->members.first;
    Blob *blob = blob_new(NULL, sizeof group->peak + group->members.count * MEMBER_HEADER +
                                    loose_size(first, NULL));
    uint8_t *at = mempcpy(blob->data, &group->peak, sizeof group->peak);
    for (Link *link = first; link; link = link->next)
        at = write_member(at, LINKED(Member, link));
    blob->size = (size_t)(at - blob->data);
    Digest key = group_key(group);
    backing.put(backing.context, &key, blob);
    blob_release(blob);
}

bool group_get(Group *group, Backing backing, const Digest *digest, Bytes *value) {
    Member *member = find_member(group, digest);
    if (member && !member->value.data) {
        fetch_pack(group, backing, member->pack);
        member = find_member(group, digest);
    }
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
    Member *member = add_member(group, (Member){.digest = *digest, .value = value});
    copy_value(member);
    use_member(group, member);
    group->has_changed = true;
}

// The values that the last build used leave their packs, to be saved together. Others are let go.
static void regroup(Group *group) {
    for (Link *link = group->members.first; link; link = link->next) {
        Member *member = LINKED(Member, link);
        if (member->pack && member->round != group->round) {
            blob_release(member->holder);
            member->holder = NULL;
            member->value.data = NULL;
        } else if (member->pack && !is_large(member)) {
            copy_value(member);
            member->pack = 0;
        }
    }
    group->fetched = 0;
    group->has_changed = true;
}

void group_trim(Group *group, size_t spare) {
    if (group->used && group->fetched > 2 * group->used + MOST_LOOSE)
        regroup(group);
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
