/* The clusters come from the policy tables, so one that is out of reach, or retired, can still be reported on. */
#include "dbd/report/scope.h"

#include "common/base/order.h"
#include "common/policy/departure.h"
#include "dbd/policy/clusters.h"
#include "dbd/server/access.h"

struct choice {
    int64_t since;
    ClusterEntry **clusters;
    size_t n_clusters;
    const char **named; /* those that are in the scope for themselves */
    size_t n_named;
};

static bool choice_names(const struct choice *choice, const char *cluster)
{
    for (size_t i = 0; i < choice->n_named; i++)
        if (g_str_equal(choice->named[i], cluster))
            return true;
    return false;
}

static const ClusterEntry *find_named(const Directory *known, const char *name)
{
    for (size_t i = 0; name && i < known->n_clusters; i++)
        if (g_ascii_strcasecmp(known->clusters[i]->name, name) == 0)
            return known->clusters[i];
    return NULL;
}

static bool is_in_scope(const ClusterScope *scope, const ClusterEntry *local, const ClusterEntry *cluster)
{
    for (size_t i = 0; i < scope->n_names; i++)
        if (g_ascii_strcasecmp(scope->names[i], cluster->name) == 0)
            return true;
    if (scope->all || scope->n_names > 0 || !local)
        return scope->all;
    bool is_member = local->federation && g_strcmp0(local->federation, cluster->federation) == 0;
    for (size_t i = 0; i < scope->n_origins; i++)
        if (scope->origins[i] ? is_member && scope->origins[i] == cluster->number : cluster == local)
            return true;
    return scope->federation && is_member ? true : cluster == local && (scope->n_origins == 0 || !local->federation);
}

/* Only the clusters that have run some of those jobs, so that no other's outage bears on the answer. They may have
 * left the federation since. */
static bool add_holders(struct request *request, const Directory *known, struct choice *choice, GError **err)
{
    for (size_t i = 0; i < known->n_clusters; i++) {
        ClusterEntry *cluster = known->clusters[i];

        if (choice_names(choice, cluster->name))
            continue;
        g_autoptr(db_rows) rows =
            db_query(request->conn,
                     SQL("SELECT FROM job_runs WHERE cluster = ANY($1) AND holder = $2"
                         " AND (end_time IS NULL OR end_time >= $3) LIMIT 1",
                         DB_TEXTS(choice->named, choice->n_named), DB_TEXT(cluster->name), DB_INT(choice->since)),
                     err);
        if (!rows)
            return false;
        if (db_count(rows) > 0)
            PB_ADD(request->pool, choice, clusters, cluster);
    }
    return true;
}

/* Deleting a cluster from the policy leaves its history. */
static bool add_retired(struct request *request, Directory *known, GError **err)
{
    g_autoptr(db_rows) rows = db_query(request->conn,
                                       SQL("SELECT cluster, beacon FROM feeds LEFT JOIN cluster_beacons USING (cluster)"
                                           " WHERE cluster NOT IN (SELECT name FROM clusters)"),
                                       err);

    while (rows && db_next(rows)) {
        ClusterEntry *cluster = PB_NEW(request->pool, cluster_entry);

        cluster->name = db_text_in(request->pool, rows, 0);
        cluster->beacon =
            pb_unpack_lenient(request->pool, &cluster_beacon__descriptor, db_bytes_in(request->pool, rows, 1), NULL);
        PB_ADD(request->pool, known, clusters, cluster);
    }
    return rows != NULL;
}

static bool choose_clusters(struct request *request, const ClusterScope *scope, struct choice *choice, GError **err)
{
    Directory *known = clusters_list(request->conn, request->pool, err);

    if (!known || !add_retired(request, known, err))
        return false;
    for (size_t i = 0; i < scope->n_names; i++)
        if (!find_named(known, scope->names[i]))
            return error_set(err, ERR__INVALID_CLUSTER, "the database has no cluster \"%s\"", scope->names[i]);
    const ClusterEntry *local = find_named(known, scope->local);
    for (size_t i = 0; i < known->n_clusters; i++) {
        if (is_in_scope(scope, local, known->clusters[i])) {
            PB_ADD(request->pool, choice, clusters, known->clusters[i]);
            PB_ADD(request->pool, choice, named, known->clusters[i]->name);
        }
    }
    if (scope->follow && !add_holders(request, known, choice, err))
        return false;
    if (choice->n_clusters > 1)
        qsort(choice->clusters, choice->n_clusters, sizeof(ClusterEntry *), order_cluster_entries);
    return true;
}

Directory *scope_clusters(struct request *request, const ClusterScope *scope, GError **err)
{
    Directory *chosen = PB_NEW(request->pool, directory);
    struct choice choice = {0};

    if (!choose_clusters(request, scope, &choice, err))
        return NULL;
    chosen->clusters = choice.clusters;
    chosen->n_clusters = choice.n_clusters;
    return chosen;
}

static ReportCursor *cursor_at(arena *pool, const char *cluster)
{
    ReportCursor *cursor = PB_NEW(pool, report_cursor);

    cursor->cluster = cluster;
    return cursor;
}

bool scope_enter(struct request *request, const ClusterScope *scope, int64_t since, int64_t until,
                 struct page_scope *page_scope, GError **err)
{
    arena *pool = request->pool;
    const ReportCursor *cursor =
        request->cursor.len ? pb_unpack(pool, &report_cursor__descriptor, request->cursor, err) : cursor_at(pool, "");
    struct choice choice = {since};

    *page_scope = (struct page_scope){0};
    if (!cursor || !choose_clusters(request, scope, &choice, err))
        return false;
    for (size_t i = 0; i < choice.n_clusters; i++) {
        const ClusterEntry *cluster = choice.clusters[i];
        int order = strcmp(cluster->name, cursor->cluster);

        if (!request_needs_history(request, cluster->name, until, err))
            return false;
        if (page_scope->cluster)
            PB_ADD(pool, page_scope, later, pb_pack_in(pool, cursor_at(pool, cluster->name)));
        if (!page_scope->cluster && order >= 0)
            *page_scope = (struct page_scope){cluster,
                                              order == 0 ? cursor : cursor_at(pool, cluster->name),
                                              choice.named,
                                              choice.n_named,
                                              choice_names(&choice, cluster->name),
                                              choice.n_clusters == 1};
    }
    return true;
}

bool scope_is_own(const struct request *request, const char *const *users, size_t count)
{
    return count == 1 && g_str_equal(users[0], request->person->user);
}

bool scope_check_admission(struct request *request, const struct page_scope *page_scope, bool is_noted, GError **err)
{
    g_autoptr(GError) closed = NULL;

    if (!page_scope->cluster || access_check_open(request, page_scope->cluster->name, &closed))
        return true;
    /* A site that has left admits nobody new, which is worth saying only to one who asks for it alone. */
    is_noted &= page_scope->is_alone || !departure_is_done(page_scope->cluster->departure);
    if (is_noted && page_scope->is_named && !page_scope->cursor->has_leader)
        request_notice(request, "%s", closed->message);
    return access_check_asked(request, err);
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
    const ClusterSettings *settings = cluster->beacon ? cluster->beacon->settings : NULL;
    const struct privileges person = access_person_on(request, cluster->name);
    const bool is_open = access_is_open(request, cluster->name);

    if (is_open && privacy_allows_all(cluster_private_data(request->conf, settings), kind, &person))
        return;
    unsigned count = 0;
    void **coordinated =
        is_open && person.coordinated ? g_hash_table_get_keys_as_array(person.coordinated, &count) : NULL;
    g_autofree char *condition = g_strdup_printf(" AND (user_name = ? OR %s && ?)", accounts);
    db_builder_add(query,
                   SQL(condition, DB_TEXT(person.user), DB_TEXTS(arena_adopt(request->pool, coordinated), count)));
}
