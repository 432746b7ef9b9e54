// database.c: the SQL. Times of last use lie apart from the records, so that a touch is small.
#include "cache/database.h"
#include "cache/file.h"

#define TEXT_OF(number) #number
#define VALUE_TEXT(macro) TEXT_OF(macro)
#define APPLICATION_ID_TEXT VALUE_TEXT(CACHE_APPLICATION_ID)

enum { BUSY_MILLISECONDS = 200 };

// The first write carries the application id, so that no crash leaves a file that looks foreign.
static const char schema[] =
    "BEGIN; PRAGMA page_size = 4096; PRAGMA auto_vacuum = INCREMENTAL;"
    "PRAGMA application_id = " APPLICATION_ID_TEXT "; PRAGMA user_version = 1;"
    "CREATE TABLE entries(id INTEGER PRIMARY KEY, key BLOB UNIQUE, used INT, tenant INT, size INT);"
    "CREATE INDEX entries_by_use ON entries(tenant, used);"
    "CREATE TABLE records(id INTEGER PRIMARY KEY, record BLOB);"
    "CREATE TABLE tenants(tenant INTEGER PRIMARY KEY, entries INT, bytes INT);"
    "CREATE TRIGGER added AFTER INSERT ON entries BEGIN"
    "  INSERT INTO tenants VALUES(new.tenant, 1, new.size)"
    "    ON CONFLICT DO UPDATE SET entries = entries + 1, bytes = bytes + new.size;"
    "END;"
    "CREATE TRIGGER removed AFTER DELETE ON entries BEGIN"
    "  DELETE FROM records WHERE id = old.id;"
    "  UPDATE tenants SET entries = entries - 1, bytes = bytes - old.size"
    "    WHERE tenant = old.tenant;"
    "  DELETE FROM tenants WHERE tenant = old.tenant AND entries = 0;"
    "END; COMMIT";

static const char writer_settings[] =
    "PRAGMA journal_mode = WAL; PRAGMA secure_delete = FAST;"
    "PRAGMA wal_autocheckpoint = 0; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -8192";

// OR FAIL spares SQLite a copy of each page to undo the statement with. We undo the transaction.
static const char *const texts[SQL_COUNT] = {
    [SQL_BEGIN] = "BEGIN IMMEDIATE",
    [SQL_COMMIT] = "COMMIT",
    [SQL_READ] = "SELECT record, used FROM entries JOIN records USING(id) WHERE key = ?",
    [SQL_FIND] = "SELECT id, size FROM entries WHERE key = ?",
    [SQL_TOUCH] = "UPDATE OR FAIL entries SET used = ?2 WHERE key = ?1",
    [SQL_INSERT_ENTRY] = "INSERT OR FAIL INTO entries(key, used, tenant, size) VALUES(?, ?, ?, ?)",
    [SQL_INSERT_RECORD] = "INSERT OR FAIL INTO records VALUES(last_insert_rowid(), ?)",
    [SQL_DELETE] = "DELETE FROM entries WHERE id = ?",
    [SQL_VICTIM] = ("SELECT id, size FROM entries WHERE tenant ="
                    " (SELECT tenant FROM tenants ORDER BY bytes DESC) ORDER BY used LIMIT 1"),
    [SQL_USAGE] =
        "SELECT total(entries), total(bytes) FROM tenants WHERE tenant = ifnull(?, tenant)",
    [SQL_PAGES] = "PRAGMA page_count",
    [SQL_FREE_PAGES] = "PRAGMA freelist_count",
    [SQL_RELEASE_A_PAGE] = "PRAGMA incremental_vacuum(1)",
};

static bool check(Database *database, int status) {
    if (status != SQLITE_ROW && status != SQLITE_DONE && !database->failure)
        database->failure = status;
    return !database->failure;
}

static void execute(Database *database, const char *text) {
    if (!database->failure)
        check(database, sqlite3_exec(database->connection, text, NULL, NULL, NULL));
}

void database_open(Database *database, const char *path, bool writable) {
    *database = (Database){0};
    // Counting memory takes a lock at each allocation. Once SQLite has started, this does nothing.
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    int flags = SQLITE_OPEN_NOMUTEX | (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
    if (!check(database, sqlite3_open_v2(path, &database->connection, flags, NULL)))
        return;
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_busy_timeout(database->connection, writable ? BUSY_MILLISECONDS : 0);
    execute(database, "PRAGMA cell_size_check = ON");
}

void database_set_up(Database *database, int64_t max_pages, bool syncs) {
    int64_t pages = 0;
    if (database_run(database, SQL_PAGES, &pages, 1) && pages == 0)
        execute(database, schema);
    execute(database, writer_settings);
    execute(database, syncs ? "PRAGMA synchronous = NORMAL" : "PRAGMA synchronous = OFF");
    char limit[64];
    execute(database,
            sqlite3_snprintf(sizeof limit, limit, "PRAGMA max_page_count = %lld", max_pages));
    // The file has been writable for us, so a refusal comes from a bit flipped in its header.
    if (database->failure == SQLITE_READONLY && !sqlite3_db_readonly(database->connection, "main"))
        database->failure = SQLITE_CORRUPT;
}

void database_close(Database *database, bool checkpoint) {
    for (int i = 0; i < SQL_COUNT; i++)
        sqlite3_finalize(database->statements[i]);
    if (database->connection)
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !checkpoint,
                          NULL);
    sqlite3_close(database->connection);
    *database = (Database){0};
}

sqlite3_stmt *database_statement(Database *database, Sql sql) {
    sqlite3_stmt **statement = &database->statements[sql];
    if (!*statement && !database->failure)
        check(database, sqlite3_prepare_v3(database->connection, texts[sql], -1,
                                           SQLITE_PREPARE_PERSISTENT, statement, NULL));
    return *statement;
}

bool database_step(Database *database, Sql sql) {
    sqlite3_stmt *statement = database_statement(database, sql);
    if (database->failure)
        return false;
    int status = sqlite3_step(statement);
    if (status != SQLITE_ROW)
        sqlite3_reset(statement);
    return check(database, status) && status == SQLITE_ROW;
}

bool database_run(Database *database, Sql sql, int64_t *columns, int count) {
    if (!database_step(database, sql))
        return false;
    for (int i = 0; i < count; i++)
        columns[i] = sqlite3_column_int64(database->statements[sql], i);
    return check(database, sqlite3_reset(database->statements[sql]));
}

// They are what stays in SQLite's page cache once it has let go of all that it can.
int64_t database_dirty_pages(Database *database) {
    int bytes = 0, unused;
    sqlite3_db_release_memory(database->connection);
    sqlite3_db_status(database->connection, SQLITE_DBSTATUS_CACHE_USED, &bytes, &unused, false);
    return bytes / DATABASE_PAGE + 1;
}

void database_checkpoint(Database *database) {
    if (!database->failure)
        check(database, sqlite3_wal_checkpoint_v2(database->connection, NULL,
                                                  SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL));
}

int database_recover(Database *database) {
    int failure = database->failure;
    database->failure = SQLITE_OK;
    if (database->connection && !sqlite3_get_autocommit(database->connection))
        sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    return failure;
}

// Our statements are sound, so one that is refused has met a damaged schema or table.
bool database_failure_is_damage(int failure) {
    return failure == SQLITE_CORRUPT || failure == SQLITE_NOTADB || failure == SQLITE_ERROR ||
           failure == SQLITE_CONSTRAINT || failure == SQLITE_MISMATCH || failure == SQLITE_TOOBIG;
}
