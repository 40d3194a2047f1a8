#include "common/client/job/control.h"

#include "common/client/listing/listing.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/text/list.h"

bool job_wait_is_over(const void *reply)
{
    return ((const JobPage *)reply)->n_jobs > 0;
}

JobWait *job_wait_request(uint32_t id, bool until_ended, arena *pool)
{
    JobWait *wait = PB_NEW(pool, job_wait);
    wait->id = id;
    PB_SET(wait, until_ended, until_ended);
    return wait;
}

JobSignal *job_cancel_request(uint32_t id, const uint32_t *step, arena *pool)
{
    JobRef *target = PB_NEW(pool, job_ref);
    target->id = id;
    if (step)
        PB_SET(target, step, *step);
    JobSignal *cancel = PB_NEW(pool, job_signal);
    cancel->filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, cancel->filter, jobs, target);
    return cancel;
}

static uint64_t badness(const JobView *view)
{
    return job_end_badness(view->state, view->exit_code, view->exit_signal);
}

static void keep_worst(GPtrArray *views)
{
    for (size_t i = 1; i < views->len; i++)
        if (badness(views->pdata[i]) > badness(views->pdata[0]))
            views->pdata[0] = views->pdata[i];
    g_ptr_array_set_size(views, 1);
}

bool client_job_wait(client *link, const struct named_job *job, GPtrArray *views, arena *pool, GError **err)
{
    if (job->ref->tasks || job->ref->has_component)
        return error_set(err, ERR__BAD_INPUT, "cannot wait for %s: it is only part of a job",
                         job_ref_format(job->ref, pool));

    g_autoptr(GError) failure = NULL;
    const struct call call = {VERB__JOB_WAIT, job->origin, job_wait_request(job->ref->id, true, pool)};
    const JobPage *page = client_call_until(link, pool, call, job_wait_is_over, &failure);
    for (size_t i = 0; page && i < page->n_jobs; i++)
        g_ptr_array_add(views, page->jobs[i]);
    if (page)
        return true;
    if (error_code(failure) != ERR__INVALID_JOB) {
        g_propagate_error(err, g_steal_pointer(&failure));
        return false;
    }
    if (!named_job_find_in_history(link, job, views, pool, err))
        return false;
    if (((const JobView *)views->pdata[0])->array)
        keep_worst(views);
    return true;
}

bool client_job_cancel(client *link, const struct named_job *job, arena *pool, GError **err)
{
    JobSignal request = JOB_SIGNAL__INIT;

    request.filter = PB_NEW(pool, job_filter);
    PB_ADD(pool, request.filter, jobs, job->ref);
    const JobFailures *reply = client_call(link, pool, (struct call){VERB__JOB_SIGNAL, job->origin, &request}, err);
    for (size_t i = 0; reply && i < reply->n_failures; i++) {
        const Failure *failure = reply->failures[i]->failure;
        if (failure->code != ERR__JOB_FINISHED)
            return error_set(err, failure->code, "%s", failure->message);
    }
    return reply != NULL;
}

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

bool client_job_remove_sibling(client *link, JobRef *job, const char *sibling, arena *pool, GError **err)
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
