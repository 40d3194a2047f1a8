/* Reading and writing the table feeds. */
#include "dbd/ledger/state.h"

bool ledger_state_read(db *conn, const char *cluster, struct ledger_state *ledger, GError **err)
{
    g_autoptr(db_rows) rows =
        db_query(conn,
                 SQL("SELECT incarnation, number, as_of, rolled_until, half_life, waiting_at, is_closed FROM feeds"
                     " WHERE cluster = $1",
                     DB_TEXT(cluster)),
                 err);

    *ledger = (struct ledger_state){.cluster = cluster, .position = POSITION__INIT, .rolled_until = NOT_ROLLED};
    if (rows && db_next(rows)) {
        ledger->has_position = !db_is_null(rows, 0);
        ledger->position.incarnation = (uint64_t)db_int(rows, 0);
        ledger->position.number = (uint64_t)db_int(rows, 1);
        ledger->as_of = db_int(rows, 2);
        ledger->rolled_until = db_is_null(rows, 3) ? NOT_ROLLED : db_int(rows, 3);
        ledger->half_life = (uint32_t)db_int(rows, 4);
        ledger->waiting_at = db_is_null(rows, 5) ? NULL : g_intern_string(db_text(rows, 5));
        ledger->is_closed = db_bool(rows, 6);
    }
    return rows != NULL;
}

void ledger_state_write(db *conn, const struct ledger_state *ledger)
{
    db_queue(conn, SQL("INSERT INTO feeds (cluster, incarnation, number, as_of, rolled_until, half_life, waiting_at,"
                       " is_closed) VALUES ($1, $2, $3, $4, $5, $6, $7, $8) ON CONFLICT (cluster) DO UPDATE"
                       " SET (incarnation, number, as_of, rolled_until, half_life, waiting_at, is_closed)"
                       " = ($2, $3, $4, $5, $6, $7, $8)",
                       DB_TEXT(ledger->cluster), ledger->has_position ? DB_INT(ledger->position.incarnation) : DB_NULL,
                       DB_INT(ledger->position.number), DB_INT(ledger->as_of),
                       ledger->rolled_until == NOT_ROLLED ? DB_NULL : DB_INT(ledger->rolled_until),
                       DB_INT(ledger->half_life), DB_TEXT(ledger->waiting_at), DB_BOOL(ledger->is_closed)));
}
