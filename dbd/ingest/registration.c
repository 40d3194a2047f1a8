/* The policy tables get the cluster and its settings; the ledger gets its half-life and its size. */
#include "dbd/ingest/registration.h"

#include "dbd/ledger/days.h"
#include "dbd/ledger/resources.h"
#include "dbd/ledger/rollup.h"
#include "dbd/policy/clusters.h"

static bool check_site(db *conn, const char *site, const char *cluster, GError **err)
{
    g_autoptr(db_rows) rows = db_query(
        conn,
        SQL("SELECT site FROM cluster_beacons WHERE cluster = $1 AND site <> $2", DB_TEXT(cluster), DB_TEXT(site)),
        err);

    if (rows && db_next(rows))
        return error_set(err, ERR__DENIED, "cannot take its records from site \"%s\": it belongs to site \"%s\"", site,
                         db_text(rows, 0));
    return rows != NULL;
}

static bool site_has_left(db *conn, const char *site, bool *has_left, GError **err)
{
    g_autoptr(db_rows) rows = db_query(
        conn,
        SQL("SELECT FROM departures WHERE site = $1 AND stage = $2", DB_TEXT(site), DB_INT(DEPARTURE__STAGE__LEFT)),
        err);

    *has_left = rows && db_count(rows) > 0;
    return rows != NULL;
}

/* A cluster's first size counts from its controller's start, since it may have run for a while without dbd. */
static bool store_capacity(db *conn, const struct ledger_state *ledger, const ClusterBeacon *beacon, int64_t now,
                           GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct tres_list resources = TRES_LIST(beacon->settings, resources);
    g_autoptr(db_rows) stored = db_query(
        conn,
        SQL("WITH last AS (SELECT * FROM capacities WHERE cluster = $1 ORDER BY since DESC LIMIT 1)"
            " INSERT INTO capacities (cluster, since, resource_names, resource_counts)"
            " SELECT $1, CASE WHEN EXISTS (TABLE last) THEN $2::bigint ELSE $3 END, $4, $5"
            " WHERE NOT EXISTS (SELECT FROM last WHERE resource_names = $4 AND resource_counts = $5)"
            " ON CONFLICT (cluster, since) DO UPDATE SET (resource_names, resource_counts) = ($4, $5)"
            " RETURNING since",
            DB_TEXT(beacon->cluster), DB_INT(now), DB_INT(CLAMP(PB_GET(beacon, started_at, now), 0, UINT32_MAX)),
            resources_names(pool, resources), resources_counts(pool, resources)),
        err);

    if (stored && db_next(stored))
        days_discard(conn, ledger, db_int(stored, 0));
    return stored != NULL;
}

bool registration_store(db *conn, struct address controller, const ClusterBeacon *beacon, int64_t now,
                        struct ledger_state *ledger, GError **err)
{
    bool has_left = false;

    if (!check_site(conn, controller.site, controller.cluster, err) ||
        !site_has_left(conn, controller.site, &has_left, err) ||
        !ledger_state_read(conn, controller.cluster, ledger, err))
        return false;
    if (has_left)
        return ledger->is_closed ||
               error_set(err, ERR__DENIED, "cannot take its records: site \"%s\" has left", controller.site);
    if (!clusters_register(conn, controller.site, beacon, err))
        return false;
    ledger->is_closed = false; /* its name may have been that of a cluster which left, and was deleted */
    if (beacon->settings) {
        if (!store_capacity(conn, ledger, beacon, now, err))
            return false;
        if (ledger->half_life != beacon->settings->half_life)
            rollup_discard(conn, ledger, 0);
        ledger->half_life = beacon->settings->half_life;
    }
    ledger->waiting_at = NULL; /* this may be a later dbd: the next batch shows */
    ledger_state_write(conn, ledger);
    return true;
}
