/* One connection to PostgreSQL, for one thread at a time. Values travel only as parameters, statements are
 * prepared at first use, and it connects, or connects again, when it is next needed.
 *
 * A lost, refused or read-only connection is ERR__UNREACHABLE, a duplicate key ERR__EXISTS, a value that does not fit
 * its column ERR__BAD_INPUT, and anything else ERR__STORAGE. */
#pragma once

#include "common/base/error.h"
#include "common/state/database.h"
#include "dbd/db/rows.h"
#include "dbd/db/statement.h"

typedef struct db db;

/* Borrows the settings' strings. */
db *db_new(const struct db_settings *settings);
void db_free(db *conn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(db, db_free)

/* How often it has connected. Each time, it may have come to another server, which lacks the last commits. */
unsigned db_count_connections(const db *conn);

/* From any thread: what is being waited for fails at once, as if the connection were lost, and so does all that
 * follows. */
void db_interrupt(db *conn);

/* Runs the statement, after all that is queued. The caller owns the rows. NULL, with err set, on failure. */
db_rows *db_query(db *conn, struct db_statement statement, GError **err);
bool db_run(db *conn, struct db_statement statement, GError **err);

/* Sends the statement without waiting for it. If it fails, the next call that takes an err says so. */
void db_queue(db *conn, struct db_statement statement);

/* Several statements, without parameters. */
bool db_run_script(db *conn, const char *script, GError **err);

enum db_access {
    DB_WRITE,
    DB_READ, /* every statement sees the same moment, and is planned for its own parameters */
};

/* Each db_begin that succeeds is matched by one db_commit or db_rollback. A commit that fails has rolled back,
 * unless the connection was lost, in which case it may have gone either way. */
bool db_begin(db *conn, enum db_access access, GError **err);
bool db_commit(db *conn, GError **err);
void db_rollback(db *conn);

/* For the rest of the transaction, statements take an index where there is one. A plan that was made while the tables
 * were small would otherwise go on scanning them. */
void db_prefer_indexes(db *conn);

/* Commits if succeeded is true and otherwise rolls back: return db_finish(link, work(link, err), err). */
bool db_finish(db *conn, bool succeeded, GError **err);
