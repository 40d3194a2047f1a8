/* The edits that dbd makes by itself, on what it hears from controllers. */
#include "dbd/policy/clusters.h"

#include "common/policy/people.h"
#include "common/policy/tres.h"
#include "dbd/catalog/create.h"
#include "dbd/catalog/store.h"

static void track_resource(policy_catalog *catalog, const char *text)
{
    const char *name = tres_parse_name(catalog->pool, text, NULL);

    if (name)
        create_named(catalog, KIND_TRES, name);
}

bool clusters_register(db *conn, const char *site, const ClusterBeacon *beacon, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(policy_catalog) catalog = store_load(conn, pool, OF(TRES) | OF(QOS) | OF(CLUSTER) | OF(USER), err);
    const ClusterSettings *settings = beacon->settings;

    if (!catalog ||
        (!catalog_named(catalog, KIND_CLUSTER, beacon->cluster) && !create_cluster(catalog, beacon->cluster, err)))
        return false;
    for (size_t i = 0; settings && i < settings->n_tracked_resources; i++)
        track_resource(catalog, settings->tracked_resources[i]);
    for (size_t i = 0; settings && i < settings->n_resources; i++)
        track_resource(catalog, settings->resources[i]->name);
    db_queue(conn, SQL("INSERT INTO cluster_beacons VALUES ($1, $2, $3)"
                       " ON CONFLICT (cluster) DO UPDATE SET (site, beacon) = ($2, $3)",
                       DB_TEXT(beacon->cluster), DB_TEXT(site), DB_BYTES(pb_pack_in(pool, beacon))));
    return store_save(conn, catalog, ACTOR_DBD, time(NULL), err);
}

static Departure *read_departure(arena *pool, const db_rows *rows, int column)
{
    if (db_is_null(rows, column))
        return NULL;
    Departure *departure = PB_NEW(pool, departure);

    departure->stage = (Departure__Stage)db_int(rows, column);
    departure->began_at = db_int(rows, column + 1);
    if (!db_is_null(rows, column + 2))
        PB_SET(departure, left_at, db_int(rows, column + 2));
    return departure;
}

Directory *clusters_list(db *conn, arena *pool, GError **err)
{
    Directory *directory = PB_NEW(pool, directory);
    g_autoptr(db_rows) rows =
        db_query(conn,
                 SQL("SELECT name, federation, number, site, beacon, stage, began_at, left_at FROM clusters"
                     " LEFT JOIN cluster_beacons ON cluster = name LEFT JOIN departures USING (site) ORDER BY name "
                     "COLLATE \"C\""),
                 err);

    while (rows && db_next(rows)) {
        ClusterEntry *entry = PB_NEW(pool, cluster_entry);

        entry->name = db_text_in(pool, rows, 0);
        entry->federation = db_text_in(pool, rows, 1);
        if (entry->federation)
            PB_SET(entry, number, (uint32_t)db_int(rows, 2));
        entry->site = db_text_in(pool, rows, 3);
        entry->departure = read_departure(pool, rows, 5);
        if (!db_is_null(rows, 4)) {
            entry->beacon = pb_unpack_lenient(pool, &cluster_beacon__descriptor, db_bytes_in(pool, rows, 4), err);
            if (!entry->beacon)
                return NULL;
        }
        PB_ADD(pool, directory, clusters, entry);
    }
    return rows ? directory : NULL;
}

bool clusters_finish_draining(db *conn, const char *name, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(policy_catalog) catalog = store_load(conn, pool, OF(CLUSTER), err);
    struct record *cluster = catalog ? catalog_named(catalog, KIND_CLUSTER, name) : NULL;

    if (cluster && g_strcmp0(cluster->values[ATTR_FEDERATION_STATE], "DRAIN+REMOVE") == 0) {
        catalog_set(catalog, cluster, ATTR_FEDERATION, NULL);
        catalog_set(catalog, cluster, ATTR_NUMBER, NULL);
        catalog_set(catalog, cluster, ATTR_FEDERATION_STATE, NULL);
    }
    return catalog && store_save(conn, catalog, ACTOR_DBD, time(NULL), err);
}

uint32_t cluster_private_data(const struct dbd_conf *conf, const ClusterSettings *settings)
{
    return settings ? conf->private_data | settings->private_data : UINT32_MAX;
}

uint32_t clusters_private_data(const struct dbd_conf *conf, const Directory *known)
{
    uint32_t private_data = conf->private_data;

    for (size_t i = 0; i < known->n_clusters; i++)
        if (known->clusters[i]->beacon && known->clusters[i]->beacon->settings)
            private_data |= known->clusters[i]->beacon->settings->private_data;
    return private_data;
}
