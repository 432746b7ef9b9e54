// group.h: values by digest, which are fetched and saved together.
#pragma once
#include "cache/support.h"
#include "daemon/store.h"

typedef struct {
    Link link;         // the store's
    uint64_t build;    // the store's too: the one that named it last
    const char *name;  // follows the group
    void *index;       // a search tree of its members' digests
    List members;      // least recently used first
    size_t size, used; // of all its members, and of those used since it was trimmed
    uint64_t peak;     // the most that a recent build used; small programs wear it down slowly
    uint64_t round;    // counts the trims, from 1
    size_t fetched;    // bytes of packs, which show when its values have become scattered
    bool has_changed;
} Group;

Group *group_new(const char *name);
void group_free(Group *group);

// Under which it is saved.
Digest group_key(const Group *group);
// Adds what it lacks of a saved group, and may keep a reference to that. Any bytes will do.
void group_read(Group *group, Blob *blob);
// Does nothing unless it has changed.
void group_save(Group *group, Backing backing);

// The value lasts until the group is next put to or trimmed.
bool group_get(Group *group, Backing backing, const Digest *digest, Bytes *value);
void group_put(Group *group, const Digest *digest, Bytes value);
// After a build. It keeps twice its peak, and `spare` bytes more.
void group_trim(Group *group, size_t spare);
