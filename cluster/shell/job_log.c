#include "cluster/shell/job_log.h"

#include "common/base/each.h"
#include "common/daemon/log.h"
#include "common/job/ref.h"
#include "common/job/state.h"

static void log_change(const Change *change, arena *pool)
{
    const JobView *job = change->job;
    const StepView *step = change->step;
    const Outage *outage = change->outage;
    if (job && job->state == JOB_STATE__PENDING)
        log_info("job %u of %s is PENDING (%s)", job->id, job->user, job->reason);
    else if (job)
        log_info("job %u of %s is %s on %s", job->id, job->user, job_state_name(job->state),
                 job->nodes ? job->nodes : "no node");
    else if (step)
        log_debug("step %s is %s", job_id_format(job_id_of_step(step), pool), job_state_name(step->state));
    else if (outage && outage->has_end_time)
        log_info("node %s is back in service", outage->node);
    else if (outage)
        log_info("node %s is %s: %s", outage->node, outage->state, outage->reason ? outage->reason : "");
}

void job_log_write(const struct batch *batch)
{
    EACH_ITEM (const char, note, batch->notes)
        log_info("%s", note);
    for (size_t i = 0; i < batch->changes->len; i++) {
        g_autoptr(arena) pool = arena_new();
        log_change(pb_unpack(pool, &change__descriptor, g_array_index(batch->changes, ProtobufCBinaryData, i), NULL),
                   pool);
    }
}
