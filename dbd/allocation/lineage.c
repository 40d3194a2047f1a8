#include "dbd/allocation/lineage.h"

#include "common/daemon/log.h"
#include "dbd/allocation/eligible.h"

/* Serials are microseconds by the controller's clock, which may be ahead of this one. */
#define SERIAL_LEAD G_TIME_SPAN_HOUR

/* An allocation's list of clusters is no guide, since an edit to it may have been lost too. A cluster that
 * has spent its slice and seen the allocation close has nothing to report, so any that could have had one may have. */
static bool doubt_slices(db *conn, GError **err)
{
    db_queue(conn, SQL("INSERT INTO budget_slices SELECT budgets.id, cluster, 0, 0, 0, 0, 0, 0, 0"
                       " FROM budgets, clusters JOIN cluster_beacons ON cluster = clusters.name"
                       " WHERE cluster NOT IN (" CLOSED_CLUSTERS ") ON CONFLICT DO NOTHING"));
    db_queue(conn,
             SQL("UPDATE budget_slices SET was_leased = true WHERE (budget, cluster) IN (" ELIGIBLE_CLUSTERS ")"));
    return db_run(conn,
                  SQL("UPDATE budget_slices SET in_doubt = true, serial = greatest(serial, $1) + $2"
                      " WHERE cluster NOT IN (" CLOSED_CLUSTERS ")",
                      DB_INT(g_get_real_time()), DB_INT(SERIAL_LEAD)),
                  err);
}

bool lineage_check(db *conn, GError **err)
{
    g_autoptr(db_rows) changed = db_query(
        conn,
        SQL("UPDATE lease_lineage SET lineage = current_lineage() WHERE lineage <> current_lineage() RETURNING 1"),
        err);

    if (!changed || !db_next(changed))
        return changed != NULL;
    log_info("the database may lack its last commits: no hours are leased until every cluster has reported its slices");
    return doubt_slices(conn, err);
}
