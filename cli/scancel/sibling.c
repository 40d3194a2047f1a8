#include "cli/scancel/sibling.h"

#include "common/base/each.h"
#include "common/base/pb.h"
#include "common/client/listing/listing.h"
#include "common/text/list.h"

static const JobView *find_waiting(struct source origin, JobFilter *filter, GError **err)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    JobQuery query = JOB_QUERY__INIT;
    query.filter = filter;
    PB_SET(&query, hidden_partitions, true);
    if (!listing_jobs(origin, &query, jobs, err))
        return NULL;
    if (jobs->len == 0)
        error_set(err, ERR__JOB_NOT_PENDING, "no job %u is waiting", filter->jobs[0]->id);
    return jobs->len ? jobs->pdata[0] : NULL;
}

static const char *other_clusters(const JobView *job, const char *sibling, arena *pool, GError **err)
{
    g_autoptr(GPtrArray) clusters = list_split(job->viable_clusters);
    guint place = 0;
    if (!g_ptr_array_find_with_equal_func(clusters, sibling, g_str_equal, &place)) {
        error_set(err, ERR__INVALID_CLUSTER, "job %u does not wait on cluster \"%s\"", job->id, sibling);
        return NULL;
    }
    g_ptr_array_remove_index(clusters, place);
    if (clusters->len == 0)
        error_set(err, ERR__BAD_INPUT, "job %u waits only on cluster \"%s\": cancel it instead", job->id, sibling);
    return clusters->len ? arena_adopt(pool, list_join(clusters)) : NULL;
}

bool sibling_remove(client *link, JobRef *job, const char *sibling, arena *pool, GError **err)
{
    JobUpdate update = JOB_UPDATE__INIT;
    update.changes = PB_NEW(pool, job_spec);
    update.filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, update.filter, jobs, job);
    PB_ADD(pool, update.filter, states, JOB_STATE__PENDING);

    const char *origin = client_origin(link, job->id, err);
    const JobView *view = origin ? find_waiting((struct source){link, origin, pool}, update.filter, err) : NULL;
    if (!view || !(update.changes->clusters = other_clusters(view, sibling, pool, err)))
        return false;
    const JobFailures *outcome = client_call(link, pool, (struct call){VERB__JOB_UPDATE, origin, &update}, err);
    if (!outcome)
        return false;
    if (outcome->n_failures)
        return error_set(err, outcome->failures[0]->failure->code, "%s", outcome->failures[0]->failure->message);
    return outcome->done || error_set(err, ERR__JOB_NOT_PENDING, "job %u has started", job->id);
}
