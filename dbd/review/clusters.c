/* How much each cluster was used, and how current its history is. */
#include "dbd/review/builder.h"

#include "common/base/each.h"
#include "common/policy/usage.h"
#include "dbd/report/capacity.h"

/* Of a resource, or of COUNTER_USAGE, which is weighed by its usage factor. */
static bool measure(db *link, const struct book *book, struct window window, const char *resource, double *hours,
                    GError **err)
{
    g_autoptr(db_builder) sql = db_builder_new();

    db_builder_add(sql, SQL("SELECT sum(seconds * coalesce(usage_factor, 1)) FROM "));
    sums_add_usage(sql, book, window);
    db_builder_add(sql, SQL(" AS parts LEFT JOIN charges ON id = charge AND usage_factor <> 1 AND ? WHERE resource = ?",
                            DB_BOOL(g_str_equal(resource, COUNTER_USAGE)), DB_TEXT(resource)));

    g_autoptr(db_rows) rows = sums_query(link, db_builder_statement(sql), err);
    if (!rows || !db_next(rows))
        return false;
    *hours = db_real(rows, 0) / SECONDS_PER_HOUR;
    return true;
}

static const char *source_of(const struct study *study, const struct studied_cluster *cluster)
{
    if (!cluster->book.has_position)
        return "imported";
    return g_ptr_array_find_with_equal_func(study->request->caught_up, cluster->entry->name, g_str_equal, NULL)
               ? "current"
               : "behind";
}

static bool study_cluster(const struct study *study, struct studied_cluster *cluster, GError **err)
{
    struct request *request = study->request;
    ClusterFigures *figures = cluster->figures = PB_NEW(request->pool, cluster_figures);
    ResourceTime cpus = RESOURCE_TIME__INIT;

    cpus.name = "cpu";
    if (!request_needs_history(request, cluster->entry->name, study->window.end - 1, err) ||
        !measure(request->link, &cluster->book, study->window, COUNTER_USAGE, &figures->used_hours, err) ||
        !measure(request->link, &cluster->book, study->window, cpus.name, &figures->cpu_hours, err) ||
        !capacity_measure(request->link, &cluster->book, study->window, &cpus, err))
        return false;
    figures->cluster = cluster->entry->name;
    figures->source = source_of(study, cluster);
    PB_SET(figures, data_time, cluster->book.as_of);
    if (cpus.count > 0)
        PB_SET(figures, cpus, cpus.count);
    /* History that was imported into a live cluster is older than what is known of its size. */
    if (cpus.reported > 0 && figures->cpu_hours * SECONDS_PER_HOUR <= cpus.reported + 1)
        PB_SET(figures, busy_percent, 100 * figures->cpu_hours * SECONDS_PER_HOUR / cpus.reported);
    study->summary->used_hours += figures->used_hours;
    PB_ADD(request->pool, study->review, clusters, figures);
    return true;
}

bool study_clusters(const struct study *study, GError **err)
{
    EACH_ITEM (struct studied_cluster, cluster, study->clusters)
        if (!study_cluster(study, cluster, err))
            return false;
    return true;
}

bool study_cluster_use(const struct study *study, GError **err)
{
    const int64_t *cuts = study->review->cuts;

    EACH_ITEM (const struct studied_cluster, cluster, study->clusters) {
        for (size_t i = 1; i < study->review->n_cuts && cluster->figures->used_hours > 0; i++) {
            Sample *sample = PB_NEW(study->request->pool, sample);
            double hours;

            if (!measure(study->request->link, &cluster->book, (struct window){cuts[i - 1], cuts[i]}, COUNTER_USAGE,
                         &hours, err))
                return false;
            sample->name = cluster->entry->name;
            sample->time = cuts[i];
            sample->value = hours * 24 * SECONDS_PER_HOUR / (double)(cuts[i] - cuts[i - 1]);
            PB_ADD(study->request->pool, study->review, cluster_use, sample);
        }
    }
    return true;
}
