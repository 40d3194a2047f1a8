/* Follows a job from its origin to the cluster that is running it, so that no command need know where that is. */
#include "common/client/private.h"

#include "common/base/envelope.h"
#include "common/job/ref.h"

/* A job can move again while it is being followed. */
#define MAX_HOPS 4

static void *call_within(client *link, arena *pool, struct call call, unsigned hops, GError **err);

/* The request, whose first field is its filter, made of some jobs on another cluster. */
static struct call redirect(struct call call, const MovedJobs *moved, arena *pool)
{
    const ProtobufCMessageDescriptor *type = ((const ProtobufCMessage *)call.request)->descriptor;
    void *request = arena_copy(pool, call.request, type->sizeof_message);
    G_STRUCT_MEMBER(JobFilter *, request, type->fields[0].offset) = moved->filter;
    return (struct call){call.verb, moved->cluster, request};
}

static JobFailures *follow_each(client *link, arena *pool, struct call call, const JobFailures *first, unsigned hops)
{
    JobFailures *all = PB_NEW(pool, job_failures);
    for (size_t i = 0; i <= first->n_moved; i++) {
        g_autoptr(GError) err = NULL;
        const MovedJobs *moved = i > 0 ? first->moved[i - 1] : NULL;
        const JobFailures *some = moved ? call_within(link, pool, redirect(call, moved, pool), hops, &err) : first;
        for (size_t j = 0; some && j < some->n_failures; j++)
            PB_ADD(pool, all, failures, some->failures[j]);
        for (size_t j = 0; !some && j < moved->filter->n_jobs; j++) {
            JobFailure *failure = PB_NEW(pool, job_failure);
            failure->job = job_ref_format(moved->filter->jobs[j], pool);
            failure->failure = failure_of(err, pool);
            PB_ADD(pool, all, failures, failure);
        }
        PB_SET(all, done, all->done + (some ? some->done : 0));
    }
    return all;
}

static void *call_within(client *link, arena *pool, struct call call, unsigned hops, GError **err)
{
    if (hops == 0) {
        error_set(err, ERR__UNREACHABLE, "could not catch up with the job as it moved between clusters");
        return NULL;
    }
    g_autoptr(GError) failure = NULL;
    ProtobufCMessage *reply = client_call_once(link, pool, call, &failure);
    if (!reply && error_code(failure) == ERR__MOVED)
        return call_within(link, pool, (struct call){call.verb, failure->message, call.request}, hops - 1, err);
    if (!reply)
        g_propagate_error(err, g_steal_pointer(&failure));
    else if (reply->descriptor == &job_failures__descriptor && ((JobFailures *)reply)->n_moved)
        return follow_each(link, pool, call, (JobFailures *)reply, hops - 1);
    return reply;
}

void *client_call(client *link, arena *pool, struct call call, GError **err)
{
    return call_within(link, pool, call, MAX_HOPS, err);
}
