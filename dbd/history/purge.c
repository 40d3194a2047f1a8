/* Rows are deleted a few thousand at a time, so that the writer is soon free for the feeds. */
#include "dbd/history/purge.h"

enum {
    ROWS_AT_ONCE = 5000
};

#define DELETE_DUE(table) \
    "DELETE FROM " table " WHERE ctid = ANY(ARRAY(SELECT ctid FROM " table " WHERE cluster = $1" \
    " AND end_time < extract(epoch FROM to_timestamp($2) - $3::interval)::bigint LIMIT $4))"

bool purge_some(db *conn, const char *cluster, const struct retention *kept, int64_t now, bool *more, GError **err)
{
    const struct {
        const char *interval;
        const char *sql;
    } kinds[] = {
        {kept->jobs,
         "WITH gone AS (" DELETE_DUE(
             "job_runs") " RETURNING cluster, serial, run, component),"
                         " theirs AS (DELETE FROM job_steps WHERE (cluster, serial, run, component) IN (TABLE gone))"
                         " SELECT FROM gone"},
        {kept->steps, DELETE_DUE("job_steps")},
        {kept->events, DELETE_DUE("outages")},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (!kinds[i].interval)
            continue;
        g_autoptr(db_rows) rows = db_query(
            conn, SQL(kinds[i].sql, DB_TEXT(cluster), DB_INT(now), DB_TEXT(kinds[i].interval), DB_INT(ROWS_AT_ONCE)),
            err);
        if (!rows)
            return false;
        *more |= db_count(rows) == ROWS_AT_ONCE;
    }
    return true;
}
