/* How much each cluster was used, and how current its history is. */
#include "dbd/review/builder.h"

#include "common/base/each.h"
#include "common/policy/usage.h"
#include "dbd/report/capacity.h"

/* Of a resource, or of COUNTER_USAGE, which is weighed by its usage factor. */
static bool measure(db *conn, const struct ledger_state *ledger, struct window window, const char *resource,
                    double *hours, GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql, SQL("SELECT sum(seconds * coalesce(usage_factor, 1)) FROM "));
    sums_add_usage(sql, ledger, window);
    db_builder_add(sql, SQL(" AS parts LEFT JOIN charges ON id = charge AND usage_factor <> 1 AND ? WHERE resource = ?",
                            DB_BOOL(g_str_equal(resource, COUNTER_USAGE)), DB_TEXT(resource)));

    g_autoptr(db_rows) rows = sums_query(conn, db_builder_statement(sql), err);
    if (!rows || !db_next(rows))
        return false;
    *hours = db_real(rows, 0) / SECONDS_PER_HOUR;
    return true;
}

static const char *source_of(const struct review_builder *builder, const struct reviewed_cluster *cluster)
{
    if (!cluster->ledger.has_position)
        return "imported";
    return g_ptr_array_find_with_equal_func(builder->request->caught_up, cluster->entry->name, g_str_equal, NULL)
               ? "current"
               : "behind";
}

static bool review_add_cluster(const struct review_builder *builder, struct reviewed_cluster *cluster, GError **err)
{
    struct request *request = builder->request;
    ClusterFigures *figures = cluster->figures = PB_NEW(request->pool, cluster_figures);
    ResourceTime cpus = RESOURCE_TIME__INIT;

    cpus.name = "cpu";
    if (!request_needs_history(request, cluster->entry->name, builder->window.end - 1, err) ||
        !measure(request->conn, &cluster->ledger, builder->window, COUNTER_USAGE, &figures->used_hours, err) ||
        !measure(request->conn, &cluster->ledger, builder->window, cpus.name, &figures->cpu_hours, err) ||
        !capacity_measure(request->conn, &cluster->ledger, builder->window, &cpus, err))
        return false;
    figures->cluster = cluster->entry->name;
    figures->source = source_of(builder, cluster);
    PB_SET(figures, data_time, cluster->ledger.as_of);
    if (cpus.count > 0)
        PB_SET(figures, cpus, cpus.count);
    /* History that was imported into a live cluster is older than what is known of its size. */
    if (cpus.reported > 0 && figures->cpu_hours * SECONDS_PER_HOUR <= cpus.reported + 1)
        PB_SET(figures, busy_percent, 100 * figures->cpu_hours * SECONDS_PER_HOUR / cpus.reported);
    builder->summary->used_hours += figures->used_hours;
    PB_ADD(request->pool, builder->review, clusters, figures);
    return true;
}

bool review_add_clusters(const struct review_builder *builder, GError **err)
{
    EACH_ITEM (struct reviewed_cluster, cluster, builder->clusters)
        if (!review_add_cluster(builder, cluster, err))
            return false;
    return true;
}

bool review_add_cluster_use(const struct review_builder *builder, GError **err)
{
    const int64_t *cuts = builder->review->cuts;

    EACH_ITEM (const struct reviewed_cluster, cluster, builder->clusters) {
        for (size_t i = 1; i < builder->review->n_cuts && cluster->figures->used_hours > 0; i++) {
            Sample *sample = PB_NEW(builder->request->pool, sample);
            double hours;

            if (!measure(builder->request->conn, &cluster->ledger, (struct window){cuts[i - 1], cuts[i]}, COUNTER_USAGE,
                         &hours, err))
                return false;
            sample->name = cluster->entry->name;
            sample->time = cuts[i];
            sample->value = hours * 24 * SECONDS_PER_HOUR / (double)(cuts[i] - cuts[i - 1]);
            PB_ADD(builder->request->pool, builder->review, cluster_use, sample);
        }
    }
    return true;
}
