#include "dbd/share/table.h"

#include "common/base/limits.h"
#include "common/policy/usage.h"
#include "dbd/policy/clusters.h"
#include "proto/job.pb-c.h"

/* NULL for a cluster whose controller has never been heard from. */
static const ClusterSettings *settings_of(const Directory *directory, const char *cluster)
{
    for (size_t i = 0; i < directory->n_clusters; i++)
        if (g_str_equal(directory->clusters[i]->name, cluster) && directory->clusters[i]->beacon)
            return directory->clusters[i]->beacon->settings;
    return NULL;
}

/* A cluster that is known only from imported history has Fair Tree, and keeps everything private. */
static const ClusterSettings *settings_of_imported(struct request *request, const char *cluster, GError **err)
{
    ClusterSettings *settings = PB_NEW(request->pool, cluster_settings);
    struct ledger_state ledger;

    if (!ledger_state_read(request->conn, cluster, &ledger, err))
        return NULL;
    if (ledger.as_of == 0) {
        error_set(err, ERR__INVALID_CLUSTER, "the controller of cluster \"%s\" has never been heard from", cluster);
        return NULL;
    }
    PB_SET(settings, half_life, ledger.half_life);
    PB_SET(settings, fair_tree, true);
    PB_SET(settings, private_data, UINT32_MAX);
    return settings;
}

static bool is_first_page(const struct request *request)
{
    return request->cursor.len == 0;
}

static bool add_contribution(struct request *request, const char *cluster, struct share_table *result, GError **err)
{
    const bool needs_all = result->with_resources && g_str_equal(cluster, result->policy->cluster);
    struct ledger_state ledger;

    if (!ledger_state_read(request->conn, cluster, &ledger, err))
        return false;
    result->contributions[result->contribution_count++] =
        (struct contribution){cluster, usage_walk_new(&ledger, needs_all ? NULL : COUNTER_USAGE)};
    return true;
}

static bool count_contribution(struct request *request, struct contribution *part, int64_t when,
                               struct share_table *result, GError **err)
{
    const bool keeps_entries = result->with_resources && g_str_equal(part->cluster, result->policy->cluster);
    const UsageCounters *counters = usage_walk_to(part->walk, request->conn, request->pool, when, err);
    if (!counters || !request_needs_history(request, part->cluster, when, err))
        return false;

    part->usage = ARENA_NEW(request->pool, double, result->tree->count);
    for (size_t i = 0; i < counters->n_entries; i++) {
        const UsageEntry *entry = counters->entries[i];
        const struct tree_node *node = tree_find_for_usage(result->tree, usage_names(entry));
        if (!node)
            continue;
        part->usage[node->index] += usage_value(entry, COUNTER_USAGE);
        result->usage[node->index] += usage_value(entry, COUNTER_USAGE);
        if (keeps_entries && node == tree_find(result->tree, entry->account, entry->user, entry->partition))
            result->own_use[node->index] = entry;
    }
    return true;
}

static void explain_omissions(struct request *request, const char *cluster, const struct share_table *result,
                              const GString *omitted)
{
    if (omitted->len == 0 || !is_first_page(request))
        return;
    if (result->settings->local_usage)
        request_notice(request, "cluster %s counts only its own use: it has PriorityFlags=LOCAL_USAGE", cluster);
    else if (result->contribution_count == 1)
        request_notice(request, "cluster %s counts only its own use: PriorityDecayHalfLife differs on %s", cluster,
                       omitted->str);
    else
        request_notice(request, "cluster %s does not count use on %s: PriorityDecayHalfLife differs there", cluster,
                       omitted->str);
}

static bool add_contributions(struct request *request, const Policy *policy, const Directory *directory,
                              struct share_table *result, GError **err)
{
    g_autoptr(GString) omitted = g_string_new(NULL);
    result->contributions = ARENA_NEW(request->pool, struct contribution, policy->n_members + 1);
    if (policy->n_members == 0)
        return add_contribution(request, policy->cluster, result, err);

    for (size_t i = 0; i < policy->n_members; i++) {
        const char *member = policy->members[i]->cluster;
        const ClusterSettings *theirs = settings_of(directory, member);
        if (!theirs)
            continue;
        if (!fairshare_counts_cluster(policy, result->settings, member, theirs->half_life)) {
            g_string_append_printf(omitted, "%s%s", omitted->len ? "," : "", member);
            continue;
        }
        result->private_data |= theirs->private_data;
        if (!add_contribution(request, member, result, err))
            return false;
    }
    explain_omissions(request, policy->cluster, result, omitted);
    return true;
}

static double usage_factor_of(const Policy *policy, const char *qos)
{
    for (size_t i = 0; i < policy->n_qos; i++)
        if (g_strcmp0(policy->qos[i]->name, qos) == 0)
            return policy->qos[i]->usage_factor;
    return 1;
}

static void add_time_left(struct share_table *result, const Policy *policy, const JobView *job, int64_t when,
                          arena *pool)
{
    int64_t limit = 60 * (int64_t)MIN(PB_GET(job->spec, time_limit, NO_TIME_LIMIT), RECKONED_LIMIT_MINUTES);
    int64_t elapsed =
        job->state == JOB_STATE__SUSPENDED ? job->elapsed : when - job->start_time - job->suspended_seconds;
    double seconds = (double)MAX(limit - elapsed, 0) * usage_factor_of(policy, job->spec->qos);

    for (const struct tree_node *node = tree_find_for_job(result->tree, job->spec->account, job->user, job->partition);
         node; node = node->parent)
        for (size_t i = 0; i < job->n_allocated; i++)
            tres_add(pool, &result->seconds_to_run[node->index], job->allocated[i]->name,
                     (uint64_t)(seconds * (double)job->allocated[i]->count));
}

static bool add_running_jobs(struct request *request, const Policy *policy, int64_t when, struct share_table *result,
                             GError **err)
{
    g_autoptr(db_rows) rows = db_query(
        request->conn,
        SQL("SELECT record FROM job_runs"
            " WHERE cluster = $1 AND holder IS NULL AND start_time <= $2 AND (end_time IS NULL OR end_time > $2)",
            DB_TEXT(policy->cluster), DB_INT(when)),
        err);

    result->seconds_to_run = ARENA_NEW(request->pool, struct tres_list, result->tree->count);
    while (rows && db_next(rows)) {
        g_autoptr(arena) scratch = arena_new();
        const JobView *job = pb_unpack_lenient(scratch, &job_view__descriptor, db_bytes_in(scratch, rows, 0), err);
        if (!job)
            return false;
        if (job->spec)
            add_time_left(result, policy, job, when, request->pool);
    }
    return rows != NULL;
}

bool share_table_open(struct request *request, const Policy *policy, bool with_resources, struct share_table *result,
                      GError **err)
{
    const Directory *directory = clusters_list(request->conn, request->pool, err);
    if (!directory)
        return false;
    *result = (struct share_table){policy, with_resources, settings_of(directory, policy->cluster), tree_new(policy)};
    if (!result->settings && !(result->settings = settings_of_imported(request, policy->cluster, err)))
        return false;
    result->private_data = cluster_private_data(request->conf, result->settings);
    return add_contributions(request, policy, directory, result, err);
}

bool share_table_compute_at(struct request *request, int64_t when, struct share_table *result, GError **err)
{
    result->usage = ARENA_NEW(request->pool, double, result->tree->count);
    result->own_use = ARENA_NEW(request->pool, const UsageEntry *, result->tree->count);
    for (size_t i = 0; i < result->contribution_count; i++)
        if (!count_contribution(request, &result->contributions[i], when, result, err))
            return false;
    g_free(result->shares);
    result->shares = fairshare_compute(result->tree, result->usage, result->settings);
    return !result->with_resources || add_running_jobs(request, result->policy, when, result, err);
}

void share_table_clear(struct share_table *table)
{
    for (size_t i = 0; i < table->contribution_count; i++)
        usage_walk_free(table->contributions[i].walk);
    tree_free(table->tree);
    g_free(table->shares);
}
