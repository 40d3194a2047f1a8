#include "cli/submit/placement.h"

#include <time.h>

#include "cli/command/command.h"
#include "cli/submit/outcome.h"
#include "cli/submit/quote.h"
#include "common/base/each.h"
#include "common/text/list.h"
#include "common/text/timestamp.h"

/* A start within this many seconds counts as now, whatever the clusters' clocks say. */
#define CLOCK_SLACK 2

struct placement {
    client *link;
    Submission *submission;
    arena *pool;
    GPtrArray *clusters; /* those that may run the job */
    GError *first_refusal;
    GString *refusals;
    unsigned refusal_count;
};

static void placement_clear(struct placement *placement)
{
    client_expect_no_gaps(placement->link);
    g_clear_pointer(&placement->clusters, g_ptr_array_unref);
    g_clear_error(&placement->first_refusal);
    g_string_free(placement->refusals, true);
}

typedef struct placement job_placement;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job_placement, placement_clear)

/* The options of a later component include those of the earlier ones. */
static const JobSpec *wishes(const struct placement *placement)
{
    return placement->submission->components[placement->submission->n_components - 1];
}

static void permit(struct placement *placement, const char *clusters)
{
    const char *features = wishes(placement)->cluster_features;
    for (size_t i = 0; i < placement->submission->n_components; i++) {
        placement->submission->components[i]->clusters = clusters;
        placement->submission->components[i]->cluster_features = features;
    }
}

/* Without -M or a constraint, a job stays at this site. */
static bool list_clusters(struct placement *placement, GError **err)
{
    client *link = placement->link;
    const JobSpec *spec = wishes(placement);
    placement->clusters = spec->clusters ? client_clusters(link, spec->clusters, err) : client_federation(link, err);
    if (!placement->clusters)
        return false;
    for (size_t i = placement->clusters->len; !spec->clusters && !spec->cluster_features && i-- > 0;)
        if (!client_is_at_this_site(link, placement->clusters->pdata[i]))
            g_ptr_array_remove_index(placement->clusters, i);
    permit(placement, spec->clusters ? arena_adopt(placement->pool, list_join(placement->clusters)) : NULL);
    return true;
}

/* Takes refusal. */
static void note_refusal(struct placement *placement, const char *cluster, GError *refusal)
{
    g_autofree char *reason = error_describe(refusal);
    g_string_append_printf(placement->refusals, "\n  %s: %s", cluster, reason);
    if (placement->refusal_count++ == 0)
        placement->first_refusal = refusal;
    else
        g_error_free(refusal);
}

static void *refuse(struct placement *placement, GError **err)
{
    if (placement->refusal_count == 1)
        g_propagate_error(err, g_steal_pointer(&placement->first_refusal));
    else
        error_set(err, error_code(placement->first_refusal), "no cluster can run the job:%s", placement->refusals->str);
    return NULL;
}

static const Forecast *test(struct placement *placement, const char *cluster)
{
    GError *refusal = NULL;
    if (placement->clusters->len > 1)
        client_expect_gaps(placement->link);
    const struct call call = {VERB__JOB_TEST, cluster, placement->submission};
    const Forecast *forecast = client_call(placement->link, placement->pool, call, &refusal);
    if (!forecast)
        note_refusal(placement, cluster, refusal);
    return forecast;
}

static const Submitted *submit(const struct placement *placement, const char *cluster, GError **err)
{
    client_expect_no_gaps(placement->link);
    return client_call(placement->link, placement->pool,
                       (struct call){VERB__JOB_SUBMIT, cluster, placement->submission}, err);
}

static const char *find_soonest(struct placement *placement)
{
    const char *best = NULL;
    int64_t best_start = INT64_MAX;
    EACH_ITEM (const char, cluster, placement->clusters) {
        const Forecast *forecast = test(placement, cluster);
        if (forecast && (!best || PB_GET(forecast, start_time, INT64_MAX) < best_start)) {
            best = cluster;
            best_start = PB_GET(forecast, start_time, INT64_MAX);
        }
        if (best_start <= time(NULL) + CLOCK_SLACK)
            break;
    }
    return best;
}

/* Both of these look at a list of several, for which the directory has been fetched. */
static bool share_a_federation(const struct placement *placement)
{
    const char *federation = client_entry(placement->link, placement->clusters->pdata[0])->federation;
    EACH_ITEM (const char, cluster, placement->clusters)
        if (!federation || g_strcmp0(client_entry(placement->link, cluster)->federation, federation) != 0)
            return false;
    return true;
}

/* The local cluster if it can be, so that plain squeue and sacct keep showing the job. */
static const char *choose_origin(const struct placement *placement)
{
    const char *origin = NULL;
    EACH_ITEM (const char, cluster, placement->clusters)
        if (client_entry(placement->link, cluster)->reachable &&
            (!origin || g_str_equal(cluster, client_local_cluster(placement->link))))
            origin = cluster;
    return origin ? origin : placement->clusters->pdata[0];
}

/* After an outage the origin may have taken the job, and the other faults are the same everywhere. */
static bool is_worth_trying_others(const GError *refusal)
{
    switch (error_code(refusal)) {
    case ERR__BAD_INPUT:
    case ERR__TOO_LARGE:
    case ERR__INVALID_ARRAY:
    case ERR__INVALID_DEPENDENCY:
    case ERR__INVALID_CLUSTER_FEATURE:
    case ERR__INVALID_BURST_BUFFER:
    case ERR__QUEUE_FULL:
    case ERR__NODES_BUSY:
        return false;
    default:
        return !outcome_is_outage(refusal);
    }
}

/* The origin takes a job that it cannot run itself, once another cluster has said that it can. */
static const Submitted *submit_to_origin(struct placement *placement, const char *origin, GError **err)
{
    GError *refusal = NULL;
    const Submitted *job = submit(placement, origin, &refusal);
    if (job)
        return job;
    note_refusal(placement, origin, refusal);
    if (!is_worth_trying_others(refusal) || (!placement->clusters && !list_clusters(placement, NULL)))
        return refuse(placement, err);
    EACH_ITEM (const char, cluster, placement->clusters) {
        const Forecast *forecast = g_str_equal(cluster, origin) ? NULL : test(placement, cluster);
        if (forecast) {
            placement->submission->viable_elsewhere = forecast->partition;
            return submit(placement, origin, err);
        }
    }
    return refuse(placement, err);
}

const Submitted *placement_submit(client *link, Submission *submission, const char **origin, arena *pool, GError **err)
{
    g_auto(job_placement) placement = {link, submission, pool, .refusals = g_string_new(NULL)};
    if (!wishes(&placement)->clusters) {
        permit(&placement, NULL);
        return submit_to_origin(&placement, *origin = client_local_cluster(link), err);
    }
    if (!list_clusters(&placement, err))
        return NULL;
    if (placement.clusters->len == 1)
        return submit(&placement, *origin = placement.clusters->pdata[0], err);
    if (share_a_federation(&placement))
        return submit_to_origin(&placement, *origin = choose_origin(&placement), err);
    if (!(*origin = find_soonest(&placement)))
        return refuse(&placement, err);
    permit(&placement, *origin);
    return submit(&placement, *origin, err);
}

static void print_forecast(const Forecast *forecast, const char *where)
{
    if (!forecast->has_start_time) {
        command_note("Job %u would wait in partition %s%s (%s)", forecast->id, forecast->partition, where,
                     forecast->reason);
        return;
    }
    g_autofree char *start = timestamp_format_standard(forecast->start_time);
    command_note("Job %u to start at %s using %u processors on nodes %s in partition %s%s", forecast->id, start,
                 forecast->cpus, forecast->nodes, forecast->partition, where);
}

bool placement_foretell(client *link, Submission *submission, arena *pool, GError **err)
{
    g_auto(job_placement) placement = {link, submission, pool, .refusals = g_string_new(NULL)};
    struct quoter quoter = {link, pool};
    if (!list_clusters(&placement, err))
        return false;
    EACH_ITEM (const char, cluster, placement.clusters) {
        const Forecast *forecast = test(&placement, cluster);
        const char *where = placement.clusters->len > 1 ? arena_printf(pool, " on cluster %s", cluster) : "";
        if (forecast) {
            print_forecast(forecast, where);
            quote_print(&quoter, forecast, where);
        }
    }
    if (placement.refusal_count == placement.clusters->len)
        return refuse(&placement, err) != NULL;
    g_auto(GStrv) lines = g_strsplit(placement.refusals->str, "\n  ", -1);
    for (char **line = lines; *line; line++)
        if (**line)
            command_note("Job cannot run on cluster %s", *line);
    return true;
}
