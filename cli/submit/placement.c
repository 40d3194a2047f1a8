#include "cli/submit/placement.h"

#include <time.h>

#include "common/base/each.h"

/* A start within this many seconds counts as now, whatever the clusters' clocks say. */
enum {
    CLOCK_SLACK = 2
};

static void pin(Submission *submission, const char *cluster)
{
    for (size_t i = 0; i < submission->n_components; i++)
        submission->components[i]->clusters = cluster;
}

static const char *find_soonest(client *link, const GPtrArray *clusters, Submission *submission, arena *pool,
                                GError **err)
{
    g_autoptr(GString) refusals = g_string_new(NULL);
    const char *best = NULL;
    int64_t best_start = INT64_MAX;
    EACH_ITEM (const char, cluster, clusters) {
        g_autoptr(GError) refusal = NULL;
        pin(submission, cluster);
        const Forecast *forecast =
            client_call(link, pool, (struct call){VERB__JOB_TEST, cluster, submission}, &refusal);
        if (!forecast) {
            g_autofree char *reason = error_describe(refusal);
            g_string_append_printf(refusals, "\n  %s: %s", cluster, reason);
        } else if (!best || PB_GET(forecast, start_time, INT64_MAX) < best_start) {
            best = cluster;
            best_start = PB_GET(forecast, start_time, INT64_MAX);
        }
        if (best_start <= time(NULL) + CLOCK_SLACK)
            break;
    }
    if (!best)
        error_set(err, ERR__BAD_INPUT, "no cluster can run the job:%s", refusals->str);
    return best;
}

const char *placement_choose(client *link, Submission *submission, arena *pool, GError **err)
{
    const char *names = submission->components[submission->n_components - 1]->clusters;
    if (!names)
        return client_local_cluster(link);
    g_autoptr(GPtrArray) clusters = client_clusters(link, names, err);
    if (!clusters)
        return NULL;
    const char *cluster = clusters->len == 1 ? clusters->pdata[0] : find_soonest(link, clusters, submission, pool, err);
    pin(submission, cluster);
    return cluster;
}
