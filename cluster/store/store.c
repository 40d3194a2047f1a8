#include "cluster/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cluster/store/migrations.h"
#include "cluster/store/read_ahead.h"
#include "common/base/each.h"
#include "common/daemon/log.h"
#include "common/state/folder.h"

#define ADVICE "bring back a backup with \"skerry restore\", or move the whole folder away to start with no jobs"

static const char settings[] = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                               "PRAGMA cache_size = -4096; PRAGMA wal_autocheckpoint = 4096";

/* One record at a time, so that a migration needs neither memory nor a temporary file in proportion to the store. */
static const char next_record[] = "SELECT rowid, value FROM records WHERE +kind = ?1 AND rowid > ?2 ORDER BY rowid";
static const char update_record[] = "UPDATE records SET value = ?2 WHERE rowid = ?1";

static const char sign_with_release[] =
    "UPDATE identity SET release = '" SKERRY_VERSION "' WHERE release != '" SKERRY_VERSION "'";

enum statement {
    BEGIN,
    COMMIT,
    PUT,
    DELETE,
    GET,
    MEASURE,
    LOAD,
    APPEND,
    READ_CHANGES,
    PRUNE,
    STATEMENT_COUNT,
};

static const char *const statements[STATEMENT_COUNT] = {
    [BEGIN] = "BEGIN",
    [COMMIT] = "COMMIT",
    /* The row moves to the end of the table, so records that are changing share pages, and none splits as it grows. */
    [PUT] = "REPLACE INTO records VALUES (?1, ?2, ?3)",
    [DELETE] = "DELETE FROM records WHERE kind = ?1 AND key = ?2",
    [GET] = "SELECT value FROM records WHERE kind = ?1 AND key = ?2",
    [MEASURE] = "SELECT length(value) FROM records WHERE kind = ?1 AND key = ?2",
    [LOAD] = "SELECT kind, key, value FROM records WHERE kind < ?1 ORDER BY kind, key",
    [APPEND] = "INSERT INTO outbox VALUES (?1, ?2, ?3)",
    [READ_CHANGES] = "SELECT number, change FROM outbox WHERE number > ?1 ORDER BY number",
    /* The newest change always stays, since the next one is numbered from it. Each call takes a bounded bite. */
    [PRUNE] = "WITH bite AS (SELECT min(?1, (SELECT min(number) FROM outbox) + 100000) AS bound)"
              " DELETE FROM outbox WHERE number < coalesce((SELECT number FROM outbox WHERE time >= ?2"
              " AND number < (SELECT bound FROM bite) ORDER BY number LIMIT 1), (SELECT bound FROM bite))",
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

struct store {
    char *folder;
    char *path;
    sqlite3 *db;
    sqlite3_stmt *prepared[STATEMENT_COUNT];
    uint64_t incarnation;
    uint64_t head;
};

static bool blame_damage(const store *disk, const char *sign, GError **err)
{
    return error_set(err, ERR__STORAGE, "%s is damaged (%s): " ADVICE, disk->path, sign);
}

static bool fail(const store *disk, GError **err)
{
    if (sqlite3_errcode(disk->db) == SQLITE_BUSY)
        return error_set(err, ERR__STORAGE, "%s is in use by another controller", disk->path);
    if (sqlite3_errcode(disk->db) == SQLITE_CORRUPT || sqlite3_errcode(disk->db) == SQLITE_NOTADB)
        return blame_damage(disk, sqlite3_errmsg(disk->db), err);
    if (sqlite3_errcode(disk->db) == SQLITE_IOERR)
        return error_set(err, ERR__STORAGE, "%s: %s", disk->path, g_strerror(sqlite3_system_errno(disk->db)));
    return error_set(err, ERR__STORAGE, "%s: %s", disk->path, sqlite3_errmsg(disk->db));
}

static bool execute(const store *disk, const char *sql, GError **err)
{
    return sqlite3_exec(disk->db, sql, NULL, NULL, NULL) == SQLITE_OK || fail(disk, err);
}

/* Ends a statement whose last step gave this result. */
static bool conclude(store *disk, sqlite3_stmt *statement, int result, GError **err)
{
    bool sound = result == SQLITE_DONE || result == SQLITE_ROW || fail(disk, err);
    sqlite3_reset(statement);
    return sound;
}

static bool run(store *disk, sqlite3_stmt *statement, GError **err)
{
    return conclude(disk, statement, sqlite3_step(statement), err);
}

static void bind_bytes(sqlite3_stmt *statement, int index, ProtobufCBinaryData bytes)
{
    sqlite3_bind_blob64(statement, index, bytes.data, bytes.len, SQLITE_STATIC);
}

static ProtobufCBinaryData column_bytes(sqlite3_stmt *statement, int index)
{
    uint8_t *data = (uint8_t *)sqlite3_column_blob(statement, index);
    return (ProtobufCBinaryData){sqlite3_column_bytes(statement, index), data};
}

static bool query_number(const store *disk, const char *sql, uint64_t *number, GError **err)
{
    sqlite3_stmt *query = NULL;
    bool found = sqlite3_prepare_v2(disk->db, sql, -1, &query, NULL) == SQLITE_OK && sqlite3_step(query) == SQLITE_ROW;
    if (found)
        *number = sqlite3_column_int64(query, 0);
    else
        fail(disk, err);
    sqlite3_finalize(query);
    return found;
}

/* A store holds users' scripts and environments, so its file is made private before SQLite writes to it. */
static bool make_file(const store *disk, const char *name, int flags, GError **err)
{
    g_autofree char *path = g_build_filename(disk->folder, name, NULL);
    int file = open(path, O_CREAT | O_RDWR | O_CLOEXEC | flags, 0600);
    if (file < 0)
        return error_set_errno(err, "could not open %s", path);
    close(file);
    return true;
}

/* SQLite would take a missing or empty file for a new one. */
static bool open_file(store *disk, GError **err)
{
    struct stat status;
    if (state_folder_has(disk->folder, STATE_MARK) &&
        (stat(disk->path, &status) == 0 ? !status.st_size : errno == ENOENT))
        return blame_damage(disk, "it is missing or empty", err);
    if (g_mkdir_with_parents(disk->folder, 0700) != 0)
        return error_set_errno(err, "could not make %s", disk->folder);
    if (!make_file(disk, STATE_STORE, 0, err))
        return false;
    return sqlite3_open_v2(disk->path, &disk->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK ||
           fail(disk, err);
}

static bool rewrite_records(store *disk, const struct store_migration *step, GError **err)
{
    g_autoptr(sqlite3_stmt) next = NULL, update = NULL;
    if (sqlite3_prepare_v2(disk->db, next_record, -1, &next, NULL) != SQLITE_OK ||
        sqlite3_prepare_v2(disk->db, update_record, -1, &update, NULL) != SQLITE_OK)
        return fail(disk, err);
    sqlite3_bind_int(next, 1, step->kind);
    sqlite3_bind_int64(next, 2, 0);
    int result;
    while ((result = sqlite3_step(next)) == SQLITE_ROW) {
        g_autoptr(arena) pool = arena_new();
        const int64_t row = sqlite3_column_int64(next, 0);
        ProtobufCBinaryData value = column_bytes(next, 1);
        if (!step->rewrite(&value, pool))
            return blame_damage(disk, "a record is malformed", err);
        sqlite3_reset(next);
        sqlite3_bind_int64(next, 2, row);
        sqlite3_bind_int64(update, 1, row);
        bind_bytes(update, 2, value);
        if (!run(disk, update, err))
            return false;
    }
    return conclude(disk, next, result, err);
}

static bool apply_migrations(store *disk, unsigned format, GError **err)
{
    for (unsigned next = format + 1; next <= store_format; next++) {
        const struct store_migration *step = &store_migrations[next - 1];
        g_autofree char *set_format = g_strdup_printf("PRAGMA user_version = %u", next);
        if (format > 0)
            log_info("migrating %s to format %u: %s", disk->path, next, step->name);
        if ((step->sql && !execute(disk, step->sql, err)) || (step->rewrite && !rewrite_records(disk, step, err)) ||
            !execute(disk, set_format, err))
            return error_prefix(err, "could not migrate to format %u", next);
    }
    return true;
}

/* In one transaction, so after a failure the release that wrote the store can still open it. A migration may leave
 * the log as large as the store, and only a truncation gives that room back. */
static bool migrate(store *disk, uint64_t incarnation, GError **err)
{
    uint64_t format;
    if (!execute(disk, "BEGIN EXCLUSIVE", err) || !query_number(disk, "PRAGMA user_version", &format, err))
        return false;
    if (format > store_format)
        return error_set(err, ERR__STORAGE,
                         "%s has format %" G_GUINT64_FORMAT ", from a newer release; run that release: this one knows "
                         "only format %u",
                         disk->path, format, store_format);
    if (format == 0 && state_folder_has(disk->folder, STATE_MARK))
        return blame_damage(disk, "it has no tables", err);
    g_autofree char *identify =
        g_strdup_printf("INSERT INTO identity (incarnation) VALUES (%" G_GUINT64_FORMAT ")", incarnation);
    return apply_migrations(disk, format, err) && (format > 0 || execute(disk, identify, err)) &&
           execute(disk, "COMMIT", err) &&
           (format == 0 || format == store_format || execute(disk, "PRAGMA wal_checkpoint(TRUNCATE)", err));
}

static bool prepare_all(store *disk, GError **err)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        if (sqlite3_prepare_v3(disk->db, statements[i], -1, SQLITE_PREPARE_PERSISTENT, &disk->prepared[i], NULL))
            return fail(disk, err);
    return true;
}

static bool read_head(store *disk, GError **err)
{
    return query_number(disk, "SELECT coalesce(max(number), 0) FROM outbox", &disk->head, err);
}

store *store_open(const char *folder, uint64_t incarnation, GError **err)
{
    g_autoptr(store) disk = g_new0(store, 1);
    disk->folder = g_strdup(folder);
    disk->path = g_build_filename(folder, STATE_STORE, NULL);
    bool ready = open_file(disk, err) && execute(disk, settings, err) && migrate(disk, incarnation, err) &&
                 make_file(disk, STATE_MARK, 0, err) && prepare_all(disk, err) &&
                 query_number(disk, "SELECT incarnation FROM identity", &disk->incarnation, err) &&
                 read_head(disk, err);
    return ready ? g_steal_pointer(&disk) : NULL;
}

void store_close(store *disk)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(disk->prepared[i]);
    sqlite3_close(disk->db);
    g_free(disk->path);
    g_free(disk->folder);
    g_free(disk);
}

static sqlite3_stmt *for_record(store *disk, enum statement which, enum record_kind kind, ProtobufCBinaryData key)
{
    sqlite3_bind_int(disk->prepared[which], 1, kind);
    bind_bytes(disk->prepared[which], 2, key);
    return disk->prepared[which];
}

static GError *read_records(void *source, record_visitor *visit, void *context)
{
    store *disk = source;
    sqlite3_stmt *rows = disk->prepared[LOAD];
    GError *failure = NULL;
    int result;
    sqlite3_bind_int(rows, 1, RECORD_BLOB);
    while ((result = sqlite3_step(rows)) == SQLITE_ROW &&
           visit(context, sqlite3_column_int(rows, 0), column_bytes(rows, 1), column_bytes(rows, 2), NULL))
        continue;
    conclude(disk, rows, result, &failure);
    return failure;
}

static bool blame_release(const store *disk, const GError *unknown, GError **err)
{
    g_autoptr(sqlite3_stmt) query = NULL;
    if (sqlite3_prepare_v2(disk->db, "SELECT release FROM identity", -1, &query, NULL) != SQLITE_OK ||
        sqlite3_step(query) != SQLITE_ROW)
        return fail(disk, err);
    return error_set(err, ERR__STORAGE, "%s was written by release %s, and %s: run that release", disk->path,
                     (const char *)sqlite3_column_text(query, 0), unknown->message);
}

bool store_load(store *disk, record_visitor *visit, void *context, GError **err)
{
    g_autoptr(GError) fault = NULL;
    if (!read_ahead(read_records, disk, visit, context, &fault, err))
        return false;
    if (fault && error_code(fault) == ERR__INCOMPATIBLE)
        return blame_release(disk, fault, err);
    return fault ? blame_damage(disk, fault->message, err) : execute(disk, sign_with_release, err);
}

static bool apply(store *disk, const struct batch *batch, GError **err)
{
    for (size_t i = 0; i < batch->writes->len; i++) {
        const struct write *write = &g_array_index(batch->writes, struct write, i);
        sqlite3_stmt *statement = for_record(disk, write->value.data ? PUT : DELETE, write->kind, write->key);
        if (write->value.data)
            bind_bytes(statement, 3, write->value);
        if (!run(disk, statement, err))
            return false;
    }
    sqlite3_stmt *append = disk->prepared[APPEND];
    for (size_t i = 0; i < batch->changes->len; i++) {
        sqlite3_bind_int64(append, 1, (int64_t)++disk->head);
        sqlite3_bind_int64(append, 2, batch->now);
        bind_bytes(append, 3, g_array_index(batch->changes, ProtobufCBinaryData, i));
        if (!run(disk, append, err))
            return false;
    }
    return true;
}

bool store_commit(store *disk, const GPtrArray *batches, GError **err)
{
    if (!run(disk, disk->prepared[BEGIN], err))
        return false;
    EACH_ITEM (const struct batch, batch, batches)
        if (!apply(disk, batch, err))
            return false;
    return run(disk, disk->prepared[COMMIT], err);
}

bool store_measure_blob(store *disk, ProtobufCBinaryData key, size_t *size, GError **err)
{
    sqlite3_stmt *measure = for_record(disk, MEASURE, RECORD_BLOB, key);
    int result = sqlite3_step(measure);
    *size = result == SQLITE_ROW ? sqlite3_column_int64(measure, 0) : 0;
    return conclude(disk, measure, result, err);
}

bool store_read_blob(store *disk, ProtobufCBinaryData key, GByteArray *out, GError **err)
{
    sqlite3_stmt *get = for_record(disk, GET, RECORD_BLOB, key);
    int result = sqlite3_step(get);
    if (result == SQLITE_ROW) {
        ProtobufCBinaryData value = column_bytes(get, 0);
        g_byte_array_append(out, value.data, value.len);
    }
    return conclude(disk, get, result, err) &&
           (result == SQLITE_ROW || error_set(err, ERR__NOT_FOUND, "the job's script is no longer stored"));
}

uint64_t store_incarnation(const store *disk)
{
    return disk->incarnation;
}

uint64_t store_head(const store *disk)
{
    return disk->head;
}

bool store_read_changes(store *disk, FeedBatch *batch, size_t max_bytes, arena *pool, GError **err)
{
    sqlite3_stmt *rows = disk->prepared[READ_CHANGES];
    sqlite3_bind_int64(rows, 1, (int64_t)batch->after->number);
    int result = SQLITE_DONE;
    for (size_t bytes = 0; bytes < max_bytes && (result = sqlite3_step(rows)) == SQLITE_ROW;) {
        if (batch->n_changes == 0)
            batch->after->number = sqlite3_column_int64(rows, 0) - 1;
        ProtobufCBinaryData change = column_bytes(rows, 1);
        change.data = arena_copy(pool, change.data, change.len);
        PB_ADD(pool, batch, changes, change);
        bytes += change.len;
    }
    return conclude(disk, rows, result, err);
}

/* By halves, since the outbox is in order of time and has no index on it. */
bool store_find_change(store *disk, int64_t time, uint64_t *number, bool *is_kept, GError **err)
{
    uint64_t dropped = 0;
    if (!query_number(disk, "SELECT coalesce(min(number), 1) - 1 FROM outbox", &dropped, err))
        return false;
    *number = dropped;
    for (uint64_t high = disk->head; *number < high;) {
        uint64_t middle = high - (high - *number) / 2, its_time = 0;
        g_autofree char *sql = g_strdup_printf("SELECT time FROM outbox WHERE number = %" G_GUINT64_FORMAT, middle);
        if (!query_number(disk, sql, &its_time, err))
            return false;
        if ((int64_t)its_time < time)
            *number = middle;
        else
            high = middle - 1;
    }
    *is_kept = dropped == 0 || *number > dropped;
    return true;
}

bool store_prune(store *disk, uint64_t last, int64_t before, GError **err)
{
    sqlite3_stmt *prune = disk->prepared[PRUNE];
    sqlite3_bind_int64(prune, 1, (int64_t)MIN(last, disk->head));
    sqlite3_bind_int64(prune, 2, before);
    return run(disk, prune, err);
}

bool store_copy(store *disk, GError **err)
{
    g_autofree char *path = g_build_filename(disk->folder, STATE_COPY, NULL);
    char *sql = sqlite3_mprintf("VACUUM INTO %Q", path);
    unlink(path);
    bool copied = make_file(disk, STATE_COPY, O_EXCL, err) && execute(disk, sql, err);
    sqlite3_free(sql);
    if (!copied)
        unlink(path);
    return copied;
}

bool store_renew(store *disk, uint64_t incarnation, int64_t keep_from, GError **err)
{
    disk->incarnation = MAX(disk->incarnation + 1, incarnation);
    g_autofree char *sql = g_strdup_printf("BEGIN; UPDATE identity SET incarnation = %" G_GUINT64_FORMAT ";"
                                           "DELETE FROM outbox WHERE time < %" G_GINT64_FORMAT "; COMMIT",
                                           disk->incarnation, keep_from);
    return execute(disk, sql, err) && read_head(disk, err);
}
