#include "common/client/job/control.h"

bool outcome_is_outage(const GError *err)
{
    Err code = error_code(err);
    return code == ERR__UNREACHABLE || code == ERR__TIMED_OUT || code == ERR__RATE_LIMIT;
}

void *outcome_await(client *link, arena *pool, struct call call, reply_test *is_final, GError **err)
{
    for (;;) {
        g_autoptr(arena) scratch = arena_new();
        g_autoptr(GError) failure = NULL;
        const void *reply = client_call(link, scratch, call, &failure);
        if (reply && (!is_final || is_final(reply)))
            return pb_copy(pool, reply);
        if (!reply && !outcome_is_outage(failure)) {
            g_propagate_error(err, g_steal_pointer(&failure));
            return NULL;
        }
        if (!reply)
            g_usleep(G_USEC_PER_SEC / 4);
    }
}

bool outcome_has_job(const void *reply)
{
    return ((const JobPage *)reply)->n_jobs > 0;
}

JobWait *outcome_wait_request(uint32_t id, bool until_ended, arena *pool)
{
    JobWait *wait = PB_NEW(pool, job_wait);
    wait->id = id;
    PB_SET(wait, until_ended, until_ended);
    return wait;
}

JobSignal *outcome_cancel_request(uint32_t id, const uint32_t *step, arena *pool)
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
