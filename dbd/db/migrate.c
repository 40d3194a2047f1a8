/* The table schema_migration records which of the numbered files have been applied. */
#include "dbd/db/migrate.h"

#include <inttypes.h>

static const char prologue[] = "SELECT pg_advisory_xact_lock(hashtext('skerry migration'));"
                               "CREATE TABLE IF NOT EXISTS schema_migration ("
                               "  version integer PRIMARY KEY,"
                               "  name text NOT NULL,"
                               "  applied_at timestamptz NOT NULL DEFAULT now())";

bool migrate(db *conn, GError **err)
{
    if (!db_run_script(conn, prologue, err))
        return false;
    g_autoptr(db_rows) rows = db_query(conn, SQL("SELECT max(version) FROM schema_migration"), err);
    if (!rows || !db_next(rows))
        return false;

    int64_t applied = db_int(rows, 0);
    int newest = 0;
    for (const struct migration *step = migrations; step->script; step++) {
        newest = step->version;
        if (step->version <= applied)
            continue;
        if (!db_run_script(conn, step->script, err))
            return error_prefix(err, "could not apply migration %s", step->name);
        db_queue(conn, SQL("INSERT INTO schema_migration (version, name) VALUES ($1, $2)", DB_INT(step->version),
                           DB_TEXT(step->name)));
    }
    if (applied > newest)
        return error_set(err, ERR__UNSUPPORTED,
                         "cannot use the database: it has schema version %" PRId64 ", and this release knows only %d",
                         applied, newest);
    return true;
}
