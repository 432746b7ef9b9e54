// disk.c: the connections' life. All repair happens on the writing side, under the file's lock.
#include "cache/disk.h"
#include "cache/record.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RETRY_INTERVAL = SECOND, REPEAT_INTERVAL = 60 * SECOND };

// A lasting fault is logged once in a while, and not at every request.
typedef struct {
    char text[256];
    int64_t logged;
} Complaint;

struct Disk {
    CacheSettings settings;
    PageLimits limits;
    CacheFile file;
    Database writer, background_reader;
    Database *reader;            // NULL while there is none
    pthread_mutex_t reader_lock; // held to use `reader`, or to change it
    atomic_bool discarded;
    int64_t next_attempt;
    Complaint of_reader, of_writer;
};

static void complain(Disk *disk, Complaint *last, const char *problem, const char *outcome) {
    char text[sizeof last->text], message[sizeof text + PATH_MAX + 16];
    snprintf(text, sizeof text, "%s; %s", problem, outcome);
    int64_t now = clock_now();
    if (!disk->settings.log || (!strcmp(text, last->text) && now - last->logged < REPEAT_INTERVAL))
        return;
    memcpy(last->text, text, sizeof text);
    last->logged = now;
    snprintf(message, sizeof message, "cache %s: %s", disk->settings.path, text);
    disk->settings.log(message);
}

static bool went_well(Disk *disk, Database *database, Complaint *last) {
    int failure = database_recover(database);
    if (database_failure_is_damage(failure)) {
        disk->discarded = true;
        complain(disk, last, "the file is damaged", "starting a new one");
    } else if (failure) {
        complain(disk, last, sqlite3_errstr(failure), "going on in memory");
    }
    return !failure;
}

static void set_reader(Disk *disk, Database *reader) {
    pthread_mutex_lock(&disk->reader_lock);
    disk->reader = reader;
    pthread_mutex_unlock(&disk->reader_lock);
}

static void disconnect(Disk *disk, bool checkpoint) {
    set_reader(disk, NULL);
    database_close(&disk->background_reader, false);
    database_close(&disk->writer, checkpoint);
    cache_file_close(&disk->file);
}

static bool lock(Disk *disk) {
    if (disk->file.lock < 0)
        return false;
    if (cache_file_lock(&disk->file))
        return true;
    complain(disk, &disk->of_writer, "another process keeps it locked", "going on in memory");
    return false;
}

static void connect(Disk *disk) {
    disk->next_attempt = clock_now() + RETRY_INTERVAL;
    const char *problem = cache_file_open(&disk->file, disk->settings.path);
    if (problem) {
        complain(disk, &disk->of_writer, problem, "going on in memory");
        return;
    }
    if (disk->file.lock < 0) {
        complain(disk, &disk->of_writer, "it is read-only", "new entries stay in memory");
    } else if (lock(disk)) {
        database_open(&disk->writer, disk->file.path, true);
        // With no thread to do it, waiting for the disk would take longer than a build.
        database_set_up(&disk->writer, disk->limits.file_pages, disk->settings.background);
        if (!went_well(disk, &disk->writer, &disk->of_writer))
            database_close(&disk->writer, false);
        cache_file_unlock(&disk->file);
    }
    if (disk->writer.connection && !disk->settings.background) {
        set_reader(disk, &disk->writer);
        return;
    }
    database_open(&disk->background_reader, disk->file.path, false);
    if (!database_recover(&disk->background_reader))
        set_reader(disk, &disk->background_reader);
}

// While another process keeps the lock, the reader that we have is better than none.
static bool should_retry(Disk *disk) {
    if (clock_now() < disk->next_attempt || (disk->file.lock >= 0 && !lock(disk)))
        return false;
    cache_file_unlock(&disk->file);
    return true;
}

// Another process may have replaced the file, or we may have to.
static void repair(Disk *disk) {
    bool reconnect =
        disk->writer.connection ? !cache_file_is_current(&disk->file) : should_retry(disk);
    if (disk->discarded && lock(disk)) {
        set_reader(disk, NULL);
        if (cache_file_remove(&disk->file))
            disk->discarded = false;
        else
            complain(disk, &disk->of_writer, "it cannot be replaced", "going on in memory");
        cache_file_unlock(&disk->file);
        reconnect = true;
    }
    if (reconnect) {
        disconnect(disk, false);
        connect(disk);
    }
}

Disk *disk_open(const CacheSettings *settings) {
    Disk *disk = HEAP_NEW(Disk);
    disk->settings = *settings;
    disk->settings.path = allocated(strdup(settings->path));
    disk->limits = page_limits(settings->size);
    pthread_mutex_init(&disk->reader_lock, NULL);
    connect(disk);
    return disk;
}

void disk_close(Disk *disk) {
    disconnect(disk, disk->writer.connection && lock(disk));
    pthread_mutex_destroy(&disk->reader_lock);
    free((char *)disk->settings.path);
    free(disk);
}

static Database *take_reader(Disk *disk) {
    pthread_mutex_lock(&disk->reader_lock);
    if (disk->reader && !disk->discarded)
        return disk->reader;
    pthread_mutex_unlock(&disk->reader_lock);
    return NULL;
}

static void return_reader(Disk *disk) {
    // With no writer, the file may not have its tables yet, and the writing side has complained.
    if (disk->writer.connection)
        went_well(disk, disk->reader, &disk->of_reader);
    else
        database_recover(disk->reader);
    pthread_mutex_unlock(&disk->reader_lock);
}

Blob *disk_read(Disk *disk, const CacheKey *key, int64_t *last_use) {
    Database *reader = take_reader(disk);
    if (!reader)
        return NULL;
    Blob *value = NULL;
    sqlite3_stmt *statement = database_statement(reader, SQL_READ);
    sqlite3_bind_blob(statement, 1, key, sizeof *key, SQLITE_STATIC);
    if (database_step(reader, SQL_READ)) {
        const uint8_t *record = sqlite3_column_blob(statement, 0);
        value = record_unpack(key, record, (size_t)sqlite3_column_bytes(statement, 0));
        *last_use = sqlite3_column_int64(statement, 1);
        sqlite3_reset(statement);
        if (!value)
            complain(disk, &disk->of_reader, "an entry is damaged", "making it again");
    }
    return_reader(disk);
    return value;
}

CacheUsage disk_usage(Disk *disk, const uint64_t *tenant) {
    int64_t row[2] = {0};
    Database *reader = take_reader(disk);
    if (reader) {
        sqlite3_stmt *statement = database_statement(reader, SQL_USAGE);
        if (tenant)
            sqlite3_bind_int64(statement, 1, (int64_t)*tenant);
        else
            sqlite3_bind_null(statement, 1);
        database_run(reader, SQL_USAGE, row, 2);
        return_reader(disk);
    }
    return (CacheUsage){(uint64_t)row[0], (uint64_t)row[1]};
}

void disk_discard(Disk *disk) {
    disk->discarded = true;
}

void disk_write(Disk *disk, const List *changes) {
    // Damage that shows only now earns a second try, on a new file.
    for (int attempt = 0; attempt < 2 && (attempt == 0 || disk->discarded); attempt++) {
        repair(disk);
        if (disk->discarded || !disk->writer.connection || !lock(disk))
            continue;
        if (cache_file_is_current(&disk->file))
            changes_write(&disk->writer, &disk->file, disk->limits, changes);
        went_well(disk, &disk->writer, &disk->of_writer);
        cache_file_unlock(&disk->file);
    }
}
