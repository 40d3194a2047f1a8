/* The clusters come from the policy tables, so one that is out of reach, or retired, can still be reported on. */
#include "dbd/report/scope.h"

#include "dbd/policy/clusters.h"

static const ClusterEntry *find_named(const Directory *known, const char *name)
{
    for (size_t i = 0; name && i < known->n_clusters; i++)
        if (g_ascii_strcasecmp(known->clusters[i]->name, name) == 0)
            return known->clusters[i];
    return NULL;
}

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(ClusterEntry *const *)left)->name, (*(ClusterEntry *const *)right)->name);
}

static bool is_in_scope(const ClusterScope *scope, const ClusterEntry *local, const ClusterEntry *cluster)
{
    for (size_t i = 0; i < scope->n_names; i++)
        if (g_ascii_strcasecmp(scope->names[i], cluster->name) == 0)
            return true;
    if (scope->all || scope->n_names > 0 || !local)
        return scope->all;
    return cluster == local ||
           (scope->federation && local->federation && g_strcmp0(local->federation, cluster->federation) == 0);
}

/* Deleting a cluster from the policy leaves its history. */
static bool add_retired(struct request *request, Directory *known, GError **err)
{
    g_autoptr(db_rows) rows = db_query(request->link,
                                       SQL("SELECT cluster, beacon FROM feeds LEFT JOIN cluster_beacons USING (cluster)"
                                           " WHERE cluster NOT IN (SELECT name FROM clusters)"),
                                       err);

    while (rows && db_next(rows)) {
        ClusterEntry *cluster = PB_NEW(request->pool, cluster_entry);

        cluster->name = db_text_in(request->pool, rows, 0);
        cluster->beacon =
            pb_unpack(request->pool, &cluster_beacon__descriptor, db_bytes_in(request->pool, rows, 1), NULL);
        PB_ADD(request->pool, known, clusters, cluster);
    }
    return rows != NULL;
}

static Directory *choose_clusters(struct request *request, const ClusterScope *scope, GError **err)
{
    Directory *known = clusters_list(request->link, request->pool, err);
    Directory *chosen = PB_NEW(request->pool, directory);

    if (!known || !add_retired(request, known, err))
        return NULL;
    for (size_t i = 0; i < scope->n_names; i++) {
        if (!find_named(known, scope->names[i])) {
            error_set(err, ERR__INVALID_CLUSTER, "the database has no cluster \"%s\"", scope->names[i]);
            return NULL;
        }
    }
    const ClusterEntry *local = find_named(known, scope->local);
    for (size_t i = 0; i < known->n_clusters; i++)
        if (is_in_scope(scope, local, known->clusters[i]))
            PB_ADD(request->pool, chosen, clusters, known->clusters[i]);
    if (chosen->n_clusters > 1)
        qsort(chosen->clusters, chosen->n_clusters, sizeof(ClusterEntry *), compare_names);
    return chosen;
}

static ReportCursor *cursor_at(arena *pool, const char *cluster)
{
    ReportCursor *cursor = PB_NEW(pool, report_cursor);

    cursor->cluster = cluster;
    return cursor;
}

bool scope_enter(struct request *request, const ClusterScope *scope, int64_t until, struct place *place, GError **err)
{
    arena *pool = request->pool;
    const ReportCursor *cursor =
        request->cursor.len ? pb_unpack(pool, &report_cursor__descriptor, request->cursor, err) : cursor_at(pool, "");
    const Directory *chosen = cursor ? choose_clusters(request, scope, err) : NULL;

    *place = (struct place){0};
    for (size_t i = 0; chosen && i < chosen->n_clusters; i++) {
        const ClusterEntry *cluster = chosen->clusters[i];
        int order = strcmp(cluster->name, cursor->cluster);

        if (!request_needs_history(request, cluster->name, until, err))
            return false;
        if (place->cluster && request->next_cursor.len == 0)
            request->next_cursor = pb_pack_in(pool, cursor_at(pool, cluster->name));
        if (!place->cluster && order >= 0)
            *place = (struct place){cluster, order == 0 ? cursor : cursor_at(pool, cluster->name)};
    }
    return chosen != NULL;
}

void scope_add_names(db_builder *query, const char *column, struct db_value names)
{
    if (names.count == 0)
        return;
    g_autofree char *condition = g_strdup_printf(" AND %s = ANY(?)", column);
    db_builder_add(query, SQL(condition, names));
}

void scope_add_privacy(db_builder *query, const struct request *request, const ClusterEntry *cluster, uint32_t kind,
                       const char *accounts)
{
    /* Where the setting is unknown, everything is private. */
    const ClusterSettings *settings = cluster->beacon ? cluster->beacon->settings : NULL;
    const struct standing *person = request->person;

    if (privacy_allows_all(settings ? settings->private_data : UINT32_MAX, kind, person))
        return;
    unsigned count = 0;
    void **coordinated = person->coordinated ? g_hash_table_get_keys_as_array(person->coordinated, &count) : NULL;
    g_autofree char *condition = g_strdup_printf(" AND (user_name = ? OR %s && ?)", accounts);
    db_builder_add(query,
                   SQL(condition, DB_TEXT(person->user), DB_TEXTS(arena_adopt(request->pool, coordinated), count)));
}
