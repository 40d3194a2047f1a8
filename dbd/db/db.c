/* The connection stays in pipeline mode: a statement that is waited for is a queued one followed by a sync. */
#include "dbd/db/db.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/state/database.h"

enum {
    MAX_PREPARED = 1000, /* statements that are built from filters come in too many shapes to keep them all */
    STATEMENT_NAME_SIZE = 16,
};

struct db {
    struct db_settings settings;
    PGconn *connection;
    GHashTable *prepared; /* SQL to the statement's number, from 1 */
    unsigned queued;      /* statements whose results have not been read */
    GError *failure;      /* the first that has not been reported */
    bool in_transaction;
    unsigned connections; /* how many it has made */

    GMutex lock; /* over the next two */
    int socket;  /* a copy of the connection's, which libpq may close at any time; or -1 */
    bool interrupted;
};

db *db_new(const struct db_settings *settings)
{
    db *conn = g_new0(db, 1);

    conn->settings = *settings;
    conn->socket = -1;
    g_mutex_init(&conn->lock);
    conn->prepared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return conn;
}

/* Takes the socket, which may be -1. False if the connection has been interrupted. */
static bool keep_socket(db *conn, int socket)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&conn->lock);

    if (conn->socket >= 0)
        close(conn->socket);
    conn->socket = socket;
    return !conn->interrupted;
}

void db_interrupt(db *conn)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&conn->lock);

    conn->interrupted = true;
    if (conn->socket >= 0)
        shutdown(conn->socket, SHUT_RDWR);
}

static void disconnect(db *conn)
{
    g_clear_pointer(&conn->connection, PQfinish);
    keep_socket(conn, -1);
    g_hash_table_remove_all(conn->prepared);
    conn->queued = 0;
}

void db_free(db *conn)
{
    disconnect(conn);
    g_hash_table_unref(conn->prepared);
    g_clear_error(&conn->failure);
    g_mutex_clear(&conn->lock);
    g_free(conn);
}

static bool lose_connection(db *conn)
{
    const char *reason = conn->connection ? PQerrorMessage(conn->connection) : "the connection was lost";

    if (!conn->failure)
        error_set(&conn->failure, ERR__UNREACHABLE, "could not reach PostgreSQL: %.*s", (int)strcspn(reason, "\n"),
                  reason);
    disconnect(conn);
    return false;
}

static void ignore_notice(void *context G_GNUC_UNUSED, const char *notice G_GNUC_UNUSED)
{
}

/* The lock belongs to the connection that writes, so one that has lost it can write nothing more. The timeouts free it
 * from a host that hangs. */
static bool claim_database(db *conn)
{
    PGresult *result = PQexec(conn->connection, "SET idle_session_timeout = '10s';"
                                                "SET idle_in_transaction_session_timeout = '60s';"
                                                "SELECT WHERE pg_try_advisory_lock(" DATABASE_LOCK ")");
    const bool answered = PQresultStatus(result) == PGRES_TUPLES_OK;
    const bool claimed = PQntuples(result) == 1;

    PQclear(result);
    if (answered && !claimed && !conn->failure)
        error_set(&conn->failure, ERR__DISABLED, "another skerry-dbd is in charge");
    return claimed;
}

/* Of a list of hosts, libpq takes the first that is writable. A host that has vanished is given up after 15 s. */
static PGconn *open_connection(const struct db_settings *settings)
{
    g_autofree char *port = settings->port ? g_strdup_printf("%u", settings->port) : NULL;
    const char *const parameters[][2] = {
        {"host", settings->host},
        {"port", port},
        {"dbname", settings->database},
        {"user", settings->user},
        {"password", settings->password},
        {"client_encoding", "UTF8"},
        {"target_session_attrs", "read-write"},
        {"connect_timeout", "5"},
        {"keepalives_idle", "5"},
        {"keepalives_interval", "2"},
        {"keepalives_count", "5"},
        {"tcp_user_timeout", "15000"},
    };
    const char *keys[G_N_ELEMENTS(parameters) + 1] = {NULL};
    const char *values[G_N_ELEMENTS(parameters) + 1] = {NULL};

    for (size_t i = 0; i < G_N_ELEMENTS(parameters); i++) {
        keys[i] = parameters[i][0];
        values[i] = parameters[i][1];
    }
    return PQconnectdbParams(keys, values, false);
}

/* Not among the connection's parameters, where PgBouncer would refuse them. */
static bool set_up_session(db *conn)
{
    PGresult *result = PQexec(conn->connection, "SET jit = off; SET bytea_output = hex; SET work_mem = '32MB'");
    const bool is_set = PQresultStatus(result) == PGRES_COMMAND_OK;

    PQclear(result);
    return is_set;
}

static bool connect_if_needed(db *conn)
{
    if (conn->connection)
        return true;
    /* On a new connection, the rest of a transaction would commit without its beginning. */
    if (conn->in_transaction || !keep_socket(conn, -1))
        return lose_connection(conn);

    conn->connection = open_connection(&conn->settings);
    if (PQstatus(conn->connection) != CONNECTION_OK ||
        !keep_socket(conn, fcntl(PQsocket(conn->connection), F_DUPFD_CLOEXEC, 0)) || !set_up_session(conn) ||
        (conn->settings.exclusive && !claim_database(conn)) || !PQenterPipelineMode(conn->connection))
        return lose_connection(conn);
    PQsetNoticeProcessor(conn->connection, ignore_notice, NULL);
    conn->connections++;
    return true;
}

unsigned db_count_connections(const db *conn)
{
    return conn->connections;
}

static Err code_of(const char *sqlstate)
{
    static const struct {
        const char *prefix;
        Err code;
    } classes[] = {
        {"08", ERR__UNREACHABLE}, {"57P", ERR__UNREACHABLE}, {"23505", ERR__EXISTS},
        {"22", ERR__BAD_INPUT},   {"54", ERR__BAD_INPUT},    {"25006", ERR__UNREACHABLE},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(classes); i++)
        if (g_str_has_prefix(sqlstate, classes[i].prefix))
            return classes[i].code;
    return ERR__STORAGE;
}

static void note_failure(db *conn, const PGresult *result)
{
    const char *sqlstate = PQresultErrorField(result, PG_DIAG_SQLSTATE);

    if (PQresultStatus(result) != PGRES_FATAL_ERROR || conn->failure)
        return;
    if (sqlstate)
        error_set(&conn->failure, code_of(sqlstate), "PostgreSQL: %s",
                  PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY));
    else
        lose_connection(conn);
}

/* Waits for all that is queued. Returns the last statement's result, which the caller frees, or NULL. */
static PGresult *drain(db *conn)
{
    PGresult *last = NULL;

    if (conn->queued == 0)
        return NULL;
    conn->queued = 0;
    for (bool sent = PQpipelineSync(conn->connection); conn->connection;) {
        if (!sent || PQstatus(conn->connection) != CONNECTION_OK) {
            lose_connection(conn);
            break;
        }
        PGresult *result = PQgetResult(conn->connection);
        if (!result)
            continue;
        if (PQresultStatus(result) == PGRES_PIPELINE_SYNC) {
            PQclear(result);
            break;
        }
        note_failure(conn, result);
        PQclear(last);
        last = result;
    }
    return last;
}

/* Names the prepared statement. An empty name means that it is to be sent in full. */
static bool prepare(db *conn, const char *sql, char name[STATEMENT_NAME_SIZE])
{
    unsigned known = GPOINTER_TO_UINT(g_hash_table_lookup(conn->prepared, sql));
    unsigned number = known ? known : g_hash_table_size(conn->prepared) + 1;

    if (number > MAX_PREPARED)
        return true;
    g_snprintf(name, STATEMENT_NAME_SIZE, "s%u", number);
    if (known)
        return true;
    if (!PQsendPrepare(conn->connection, name, sql, 0, NULL))
        return lose_connection(conn);
    conn->queued++;
    PQclear(drain(conn));
    if (conn->failure)
        return false;
    return g_hash_table_insert(conn->prepared, g_strdup(sql), GUINT_TO_POINTER(number));
}

static bool send_statement(db *conn, const char *name, struct db_statement statement)
{
    int count = (int)statement.count;
    g_autoptr(GString) buffer = g_string_sized_new(512);
    g_autofree const char **values = g_new0(const char *, count);
    g_autofree int *lengths = g_new0(int, count);
    g_autofree int *is_binary = g_new0(int, count);

    for (int i = 0; i < count; i++) {
        const struct db_value *value = &statement.values[i];
        size_t start = buffer->len;
        bool is_null = db_value_is_null(value);

        if (!is_null)
            db_value_encode(value, buffer);
        lengths[i] = is_null ? -1 : (int)(buffer->len - start);
        is_binary[i] = value->type == DB_TYPE_BYTES;
        if (!is_null)
            g_string_append_c(buffer, '\0');
    }
    const char *next = buffer->str;
    for (int i = 0; i < count; next += lengths[i++] + 1)
        values[i] = lengths[i] < 0 ? NULL : next;

    if (*name)
        return PQsendQueryPrepared(conn->connection, name, count, values, lengths, is_binary, statement.wants_binary);
    return PQsendQueryParams(conn->connection, statement.sql, count, NULL, values, lengths, is_binary,
                             statement.wants_binary);
}

void db_queue(db *conn, struct db_statement statement)
{
    char name[STATEMENT_NAME_SIZE] = "";

    if (conn->failure || !connect_if_needed(conn) || !prepare(conn, statement.sql, name))
        return;
    if (send_statement(conn, name, statement))
        conn->queued++;
    else
        lose_connection(conn);
}

static bool report(db *conn, GError **err)
{
    if (!conn->failure)
        return true;
    g_propagate_error(err, g_steal_pointer(&conn->failure));
    return false;
}

db_rows *db_query(db *conn, struct db_statement statement, GError **err)
{
    db_queue(conn, statement);

    g_autoptr(db_rows) rows = db_rows_new(drain(conn));
    return report(conn, err) ? g_steal_pointer(&rows) : NULL;
}

bool db_run(db *conn, struct db_statement statement, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn, statement, err);

    return rows != NULL;
}

bool db_run_script(db *conn, const char *script, GError **err)
{
    PQclear(drain(conn));
    if (conn->failure || !connect_if_needed(conn))
        return report(conn, err);

    PQexitPipelineMode(conn->connection);
    PGresult *result = PQexec(conn->connection, script);
    note_failure(conn, result);
    PQclear(result);
    if (conn->connection && (PQstatus(conn->connection) != CONNECTION_OK || !PQenterPipelineMode(conn->connection)))
        lose_connection(conn);
    return report(conn, err);
}

/* As a primary is made before a planned switch to its standby. */
static bool has_become_read_only(const db *conn)
{
    return g_strcmp0(PQparameterStatus(conn->connection, "default_transaction_read_only"), "on") == 0;
}

bool db_begin(db *conn, enum db_access access, GError **err)
{
    const char *script = access == DB_WRITE ? "BEGIN"
                                            : "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;"
                                              "SET LOCAL plan_cache_mode = force_custom_plan";

    /* A connection that the server closed while it was idle shows only now, and a new one may well work. */
    bool began = conn->connection && db_run_script(conn, script, NULL);
    if (began && has_become_read_only(conn)) {
        disconnect(conn);
        began = false;
    }
    conn->in_transaction = began || db_run_script(conn, script, err);
    return conn->in_transaction;
}

void db_prefer_indexes(db *conn)
{
    db_queue(conn, SQL("SET LOCAL enable_seqscan = off"));
}

bool db_commit(db *conn, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn, SQL("COMMIT"), err);

    if (!rows)
        db_rollback(conn);
    conn->in_transaction = false;
    return rows != NULL;
}

void db_rollback(db *conn)
{
    PQclear(drain(conn));
    g_clear_error(&conn->failure);
    db_run_script(conn, "ROLLBACK", NULL);
    conn->in_transaction = false;
}

bool db_finish(db *conn, bool succeeded, GError **err)
{
    if (succeeded)
        return db_commit(conn, err);
    db_rollback(conn);
    return false;
}
