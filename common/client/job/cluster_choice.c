#include "common/client/job/cluster_choice.h"

#include <time.h>

#include "common/base/each.h"
#include "common/client/client.h"
#include "common/text/list.h"

/* A start within this many seconds counts as now, whatever the clusters' clocks say. */
#define CLOCK_SLACK 2

struct choice {
    client *link;
    Submission *submission;
    arena *pool;
    GPtrArray *clusters; /* those that may run the job */
    GError *first_refusal;
    GArray *refusals; /* struct cluster_forecast */
};

static struct choice cluster_choice_start(client *link, Submission *submission, arena *pool)
{
    return (struct choice){link, submission, pool,
                           .refusals = g_array_new(false, false, sizeof(struct cluster_forecast))};
}

static void cluster_choice_clear(struct choice *choice)
{
    client_skip_silent_clusters(choice->link, false);
    g_clear_pointer(&choice->clusters, g_ptr_array_unref);
    g_clear_error(&choice->first_refusal);
    g_array_unref(choice->refusals);
}

typedef struct choice cluster_choice;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cluster_choice, cluster_choice_clear)

/* The options of a later component include those of the earlier ones. */
static const JobSpec *last_component(const struct choice *choice)
{
    return choice->submission->components[choice->submission->n_components - 1];
}

static void allow_clusters(struct choice *choice, const char *clusters)
{
    const char *features = last_component(choice)->cluster_features;
    for (size_t i = 0; i < choice->submission->n_components; i++) {
        choice->submission->components[i]->clusters = clusters;
        choice->submission->components[i]->cluster_features = features;
    }
}

/* Without -M or a constraint, a job stays at this site. */
static bool list_clusters(struct choice *choice, GError **err)
{
    client *link = choice->link;
    const JobSpec *spec = last_component(choice);
    choice->clusters = spec->clusters ? client_clusters(link, spec->clusters, err) : client_federation(link, err);
    if (!choice->clusters)
        return false;
    for (size_t i = choice->clusters->len; !spec->clusters && !spec->cluster_features && i-- > 0;)
        if (!client_is_at_this_site(link, choice->clusters->pdata[i]))
            g_ptr_array_remove_index(choice->clusters, i);
    allow_clusters(choice, spec->clusters ? arena_adopt(choice->pool, list_join(choice->clusters)) : NULL);
    return true;
}

/* Takes refusal. */
static void note_refusal(struct choice *choice, const char *cluster, GError *refusal)
{
    const struct cluster_forecast refused = {cluster, .refusal = arena_adopt(choice->pool, error_describe(refusal))};

    g_array_append_val(choice->refusals, refused);
    if (choice->first_refusal)
        g_error_free(refusal);
    else
        choice->first_refusal = refusal;
}

static void *refuse(struct choice *choice, GError **err)
{
    g_autoptr(GString) reasons = g_string_new(NULL);

    for (guint i = 0; i < choice->refusals->len; i++) {
        const struct cluster_forecast *refused = &g_array_index(choice->refusals, struct cluster_forecast, i);
        g_string_append_printf(reasons, "\n  %s: %s", refused->cluster, refused->refusal);
    }
    if (choice->refusals->len == 1)
        g_propagate_error(err, g_steal_pointer(&choice->first_refusal));
    else
        error_set(err, error_code(choice->first_refusal), "no cluster can run the job:%s", reasons->str);
    return NULL;
}

static const Forecast *test(struct choice *choice, const char *cluster)
{
    GError *refusal = NULL;
    if (choice->clusters->len > 1)
        client_skip_silent_clusters(choice->link, true);
    const struct call call = {VERB__JOB_TEST, cluster, choice->submission};
    const Forecast *forecast = client_call(choice->link, choice->pool, call, &refusal);
    if (!forecast)
        note_refusal(choice, cluster, refusal);
    return forecast;
}

static const Submitted *submit(const struct choice *choice, const char *cluster, GError **err)
{
    client_skip_silent_clusters(choice->link, false);
    return client_call(choice->link, choice->pool, (struct call){VERB__JOB_SUBMIT, cluster, choice->submission}, err);
}

static const char *find_soonest(struct choice *choice)
{
    const char *best = NULL;
    int64_t best_start = INT64_MAX;
    EACH_ITEM (const char, cluster, choice->clusters) {
        const Forecast *forecast = test(choice, cluster);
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
static bool share_a_federation(const struct choice *choice)
{
    const char *federation = client_entry(choice->link, choice->clusters->pdata[0])->federation;
    EACH_ITEM (const char, cluster, choice->clusters)
        if (!federation || g_strcmp0(client_entry(choice->link, cluster)->federation, federation) != 0)
            return false;
    return true;
}

/* The local cluster if it can be, so that plain squeue and sacct keep showing the job. */
static const char *choose_origin(const struct choice *choice)
{
    const char *origin = NULL;
    EACH_ITEM (const char, cluster, choice->clusters)
        if (client_entry(choice->link, cluster)->reachable &&
            (!origin || g_str_equal(cluster, client_local_cluster(choice->link))))
            origin = cluster;
    return origin ? origin : choice->clusters->pdata[0];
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
        return !client_is_outage(refusal);
    }
}

/* The origin takes a job that it cannot run itself, once another cluster has said that it can. */
static const Submitted *submit_to_origin(struct choice *choice, const char *origin, GError **err)
{
    GError *refusal = NULL;
    const Submitted *job = submit(choice, origin, &refusal);
    if (job)
        return job;
    note_refusal(choice, origin, refusal);
    if (!is_worth_trying_others(refusal) || (!choice->clusters && !list_clusters(choice, NULL)))
        return refuse(choice, err);
    EACH_ITEM (const char, cluster, choice->clusters) {
        const Forecast *forecast = g_str_equal(cluster, origin) ? NULL : test(choice, cluster);
        if (forecast) {
            choice->submission->viable_elsewhere = forecast->partition;
            return submit(choice, origin, err);
        }
    }
    return refuse(choice, err);
}

const Submitted *cluster_choice_submit(client *link, Submission *submission, const char **origin, arena *pool,
                                       GError **err)
{
    g_auto(cluster_choice) choice = cluster_choice_start(link, submission, pool);
    if (!last_component(&choice)->clusters) {
        allow_clusters(&choice, NULL);
        return submit_to_origin(&choice, *origin = client_local_cluster(link), err);
    }
    if (!list_clusters(&choice, err))
        return NULL;
    if (choice.clusters->len == 1)
        return submit(&choice, *origin = choice.clusters->pdata[0], err);
    if (share_a_federation(&choice))
        return submit_to_origin(&choice, *origin = choose_origin(&choice), err);
    if (!(*origin = find_soonest(&choice)))
        return refuse(&choice, err);
    allow_clusters(&choice, *origin);
    return submit(&choice, *origin, err);
}

bool cluster_choice_test(client *link, Submission *submission, forecast_visitor *visit, void *context, arena *pool,
                         GError **err)
{
    g_auto(cluster_choice) choice = cluster_choice_start(link, submission, pool);
    if (!list_clusters(&choice, err))
        return false;

    EACH_ITEM (const char, cluster, choice.clusters) {
        const Forecast *forecast = test(&choice, cluster);
        if (forecast)
            visit(context, &(struct cluster_forecast){cluster, forecast, .is_only_cluster = choice.clusters->len == 1});
    }
    if (choice.refusals->len == choice.clusters->len)
        return refuse(&choice, err) != NULL;
    for (guint i = 0; i < choice.refusals->len; i++)
        visit(context, &g_array_index(choice.refusals, struct cluster_forecast, i));
    return true;
}
