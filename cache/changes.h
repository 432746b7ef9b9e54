// changes.h: writes a batch of changes to the database, within the limit on its size.
#pragma once
#include "cache/database.h"
#include "cache/file.h"
#include "cache/support.h"

// A new value for a key or, with none, a new time of last use.
typedef struct Change {
    Link link;
    CacheKey key;
    Blob *value;
    int64_t used;
} Change;

// How the size limit is shared between the file and its journal.
typedef struct {
    int64_t file_pages, journal_pages;
} PageLimits;

enum { SMALLEST_CACHE_FILE = 512 << 10 };

PageLimits page_limits(uint64_t size);

// The caller holds the file's lock, and looks at `database->failure` afterwards.
void changes_write(Database *database, const CacheFile *file, PageLimits limits,
                   const List *changes);
