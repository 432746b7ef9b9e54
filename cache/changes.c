// changes.c: eviction, and a journal that stays within its share of the size limit.
//
// A batch is one transaction if it can be. Each step is charged the most pages that it could
// write. When those charges fill the journal, the true number takes their place, and if that leaves
// little room too, the batch commits and checkpoints.
#include "cache/changes.h"
#include "cache/record.h"

enum {
    TREE_PAGES = 16, // what one row's splits and merges may dirty
    FRAME_SIZE = DATABASE_PAGE + 24,
    SMALLEST_JOURNAL = 256 << 10,
    LARGEST_JOURNAL = 16 << 20,
    JOURNAL_INDEX = 64 << 10, // the -shm file
};

typedef struct {
    Database *database;
    const CacheFile *file;
    PageLimits limits;
    int64_t journal_pages; // at most, once this transaction commits
    int64_t used_pages;    // of the file, at most
} Batch;

PageLimits page_limits(uint64_t size) {
    uint64_t journal = size / 8;
    journal = journal < SMALLEST_JOURNAL ? SMALLEST_JOURNAL : journal;
    journal = journal > LARGEST_JOURNAL ? LARGEST_JOURNAL : journal;
    return (PageLimits){(int64_t)((size - journal - JOURNAL_INDEX) / DATABASE_PAGE),
                        (int64_t)(journal / FRAME_SIZE)};
}

static int64_t pages_for(int64_t size) {
    return size / (DATABASE_PAGE - 16) + 1;
}

static int64_t query(Batch *batch, Sql sql) {
    int64_t number = 0;
    database_run(batch->database, sql, &number, 1);
    return number;
}

static int64_t pages_in_journal(const Batch *batch) {
    return (int64_t)(cache_file_journal_size(batch->file) / FRAME_SIZE);
}

// Emptying it early keeps the last transactions before a checkpoint from being tiny.
static bool is_nearly_full(const Batch *batch, int64_t pages) {
    return batch->journal_pages + pages > batch->limits.journal_pages * 3 / 4;
}

static void begin(Batch *batch, int64_t pages) {
    batch->journal_pages = pages_in_journal(batch);
    if (is_nearly_full(batch, pages)) {
        database_checkpoint(batch->database);
        batch->journal_pages = 0;
    }
    query(batch, SQL_BEGIN);
}

static void charge(Batch *batch, int64_t pages) {
    if (batch->journal_pages + pages > batch->limits.journal_pages) {
        batch->journal_pages = pages_in_journal(batch) + database_dirty_pages(batch->database);
        if (is_nearly_full(batch, pages)) {
            query(batch, SQL_COMMIT);
            begin(batch, pages);
        }
    }
    batch->journal_pages += pages;
}

static sqlite3_stmt *with_key(Batch *batch, Sql sql, const CacheKey *key) {
    sqlite3_stmt *statement = database_statement(batch->database, sql);
    sqlite3_bind_blob(statement, 1, key, sizeof *key, SQLITE_STATIC);
    return statement;
}

// Deletes the row that `sql` selects, if there is one.
static bool delete_selected(Batch *batch, Sql sql) {
    int64_t row[2]; // id, size
    if (!database_run(batch->database, sql, row, 2))
        return false;
    charge(batch, TREE_PAGES + (row[1] > 0 ? pages_for(row[1]) / 64 : 0));
    sqlite3_bind_int64(database_statement(batch->database, SQL_DELETE), 1, row[0]);
    query(batch, SQL_DELETE);
    if (!batch->database->failure && sqlite3_changes(batch->database->connection) == 0)
        batch->database->failure = SQLITE_CORRUPT;
    return !batch->database->failure;
}

static bool make_room(Batch *batch, int64_t pages) {
    int64_t most = batch->limits.file_pages - TREE_PAGES - pages;
    while (batch->used_pages > most) {
        batch->used_pages = query(batch, SQL_PAGES) - query(batch, SQL_FREE_PAGES);
        if (batch->used_pages > most && !delete_selected(batch, SQL_VICTIM))
            return false;
    }
    batch->used_pages += pages;
    return true;
}

static void store(Batch *batch, const Change *change) {
    Blob *record = record_pack(&change->key, change->value);
    int64_t pages = pages_for((int64_t)record->size);
    with_key(batch, SQL_FIND, &change->key);
    delete_selected(batch, SQL_FIND);
    if (pages + TREE_PAGES <= batch->limits.journal_pages && pages < batch->limits.file_pages / 2 &&
        make_room(batch, pages + 1)) {
        charge(batch, pages + TREE_PAGES);
        sqlite3_stmt *entry = with_key(batch, SQL_INSERT_ENTRY, &change->key);
        sqlite3_bind_int64(entry, 2, change->used);
        sqlite3_bind_int64(entry, 3, (int64_t)change->key.tenant);
        sqlite3_bind_int64(entry, 4, (int64_t)(record->size + sizeof change->key));
        query(batch, SQL_INSERT_ENTRY);
        sqlite3_bind_blob(database_statement(batch->database, SQL_INSERT_RECORD), 1, record->data,
                          (int)record->size, SQLITE_STATIC);
        query(batch, SQL_INSERT_RECORD);
    }
    blob_release(record);
}

static void touch(Batch *batch, const Change *change) {
    charge(batch, TREE_PAGES / 2);
    sqlite3_bind_int64(with_key(batch, SQL_TOUCH, &change->key), 2, change->used);
    query(batch, SQL_TOUCH);
}

// For a file that was filled under a larger limit.
static void shrink(Batch *batch) {
    make_room(batch, 0);
    int64_t excess = query(batch, SQL_PAGES) - batch->limits.file_pages;
    for (; excess > 0 && !batch->database->failure; excess--) {
        charge(batch, TREE_PAGES / 2);
        query(batch, SQL_RELEASE_A_PAGE);
    }
    query(batch, SQL_COMMIT);
    database_checkpoint(batch->database);
    begin(batch, 0);
}

void changes_write(Database *database, const CacheFile *file, PageLimits limits,
                   const List *changes) {
    Batch batch = {.database = database, .file = file, .limits = limits};
    begin(&batch, 0);
    batch.used_pages = query(&batch, SQL_PAGES);
    if (batch.used_pages > limits.file_pages)
        shrink(&batch);
    for (const Link *link = changes->first; link && !database->failure; link = link->next) {
        const Change *change = LINKED(const Change, link);
        (change->value ? store : touch)(&batch, change);
    }
    query(&batch, SQL_COMMIT);
}
