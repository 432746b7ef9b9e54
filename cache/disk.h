// disk.h: the cache's file, kept usable: reopened when it goes, and replaced when it is damaged.
//
// One thread may read while another writes.
#pragma once
#include "cache/changes.h"

typedef struct Disk Disk;

Disk *disk_open(const CacheSettings *settings);
void disk_close(Disk *disk);

// The reading side. It never waits: a busy file is a miss.
Blob *disk_read(Disk *disk, const CacheKey *key, int64_t *last_use);
CacheUsage disk_usage(Disk *disk, const uint64_t *tenant);
// Reads miss from now on, until `disk_write` has started a new file.
void disk_discard(Disk *disk);

// The writing side. Changes that cannot be written are dropped.
void disk_write(Disk *disk, const List *changes);
