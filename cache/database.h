// database.h: one SQLite connection to the cache, with its schema and prepared statements.
//
// The first failure sticks: later calls do nothing until `database_recover`, so that a caller
// writes a whole transaction and looks once.
#pragma once
#include "cache/cache.h"

#include <sqlite3.h>

enum { DATABASE_PAGE = 4096 };

typedef enum {
    SQL_BEGIN,
    SQL_COMMIT,
    SQL_READ,           // key -> record, used
    SQL_FIND,           // key -> id, size
    SQL_TOUCH,          // key, used
    SQL_INSERT_ENTRY,   // key, used, tenant, size
    SQL_INSERT_RECORD,  // record
    SQL_DELETE,         // id
    SQL_VICTIM,         // -> id, size
    SQL_USAGE,          // tenant or NULL -> entries, bytes
    SQL_PAGES,          // -> count
    SQL_FREE_PAGES,     // -> count
    SQL_RELEASE_A_PAGE, // to the file system
    SQL_COUNT
} Sql;

typedef struct {
    sqlite3 *connection;
    sqlite3_stmt *statements[SQL_COUNT];
    int failure; // SQLITE_OK, or the primary code of the first failure
} Database;

void database_open(Database *database, const char *path, bool writable);
// Gives a new file its tables. The caller holds the file's lock.
// Without `syncs`, a power cut can damage the file, which is then replaced.
void database_set_up(Database *database, int64_t max_pages, bool syncs);
// Only one who holds the file's lock may `checkpoint`.
void database_close(Database *database, bool checkpoint);

// The statement, for binding its parameters. SQLite refuses to bind to the NULL of a failure.
sqlite3_stmt *database_statement(Database *database, Sql sql);
// Runs to the first row, after which the caller resets the statement, or to the end.
bool database_step(Database *database, Sql sql);
// Runs a statement, and copies the first `count` columns of its first row, if it has one.
bool database_run(Database *database, Sql sql, int64_t *columns, int count);
// At least the number of pages that the open transaction has yet to write.
int64_t database_dirty_pages(Database *database);
// Moves the journal's pages into the file, and empties the journal.
void database_checkpoint(Database *database);

// Rolls back, and returns and forgets the failure.
int database_recover(Database *database);
bool database_failure_is_damage(int failure);
