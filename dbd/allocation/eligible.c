#include "dbd/allocation/eligible.h"

struct cluster_set {
    GHashTable *pairs;
};

static char *pair_of(uint64_t allocation, const char *cluster)
{
    return g_strdup_printf("%" G_GUINT64_FORMAT " %s", allocation, cluster);
}

static cluster_set *load(db *conn, const char *query, GError **err)
{
    g_autoptr(db_rows) rows = db_query(conn, SQL(query), err);

    if (!rows)
        return NULL;
    cluster_set *set = g_new(cluster_set, 1);
    set->pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    while (db_next(rows))
        g_hash_table_add(set->pairs, pair_of((uint64_t)db_int(rows, 0), db_text(rows, 1)));
    return set;
}

cluster_set *clusters_eligible(db *conn, GError **err)
{
    return load(conn, ELIGIBLE_CLUSTERS, err);
}

cluster_set *clusters_leased(db *conn, GError **err)
{
    return load(conn, LEASED_CLUSTERS, err);
}

cluster_set *clusters_with_account(db *conn, GError **err)
{
    return load(
        conn,
        "SELECT id, cluster FROM budgets JOIN (SELECT account, cluster FROM associations WHERE user_name IS NULL"
        " UNION SELECT content->>'account', content->>'cluster' FROM deleted_rows"
        " WHERE table_name = 'associations') AS placed USING (account) WHERE start_time IS NOT NULL",
        err);
}

bool cluster_set_has(const cluster_set *set, uint64_t allocation, const char *cluster)
{
    g_autofree char *pair = pair_of(allocation, cluster);

    return g_hash_table_contains(set->pairs, pair);
}

void cluster_set_free(cluster_set *set)
{
    g_hash_table_unref(set->pairs);
    g_free(set);
}
