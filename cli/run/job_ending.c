#include "cli/run/job_ending.h"

#include "common/client/job/control.h"

uint64_t job_ending_held_ms(int64_t holding_since)
{
    return holding_since ? (g_get_monotonic_time() - holding_since) / G_TIME_SPAN_MILLISECOND : 0;
}

struct call job_ending_call(const struct job_ending *ending, const char *cluster, uint32_t job, arena *pool)
{
    if (ending->cancels) {
        JobSignal *cancel = job_cancel_request(job, NULL, pool);
        PB_SET(cancel, held_ms, ending->held_ms);
        return (struct call){VERB__JOB_SIGNAL, cluster, cancel};
    }
    JobFinish *finish = PB_NEW(pool, job_finish);
    finish->id = job;
    PB_SET(finish, exit_code, ending->exit_code);
    PB_SET(finish, exit_signal, ending->exit_signal);
    PB_SET(finish, held_ms, ending->held_ms);
    return (struct call){VERB__JOB_FINISH, cluster, finish};
}
