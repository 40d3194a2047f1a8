#include "cluster/sched/start.h"

#include "cluster/fed/bid.h"
#include "cluster/job/array.h"
#include "cluster/job/spec.h"
#include "cluster/run/run.h"

/* A job that would settle for less time gets what the partition and its deadline leave. */
static void trim_time_limit(struct core *core, struct component *component, const struct partition *partition)
{
    const JobSpec *spec = component->spec->message;
    if (!spec->has_time_min)
        return;
    JobSpec trimmed = JOB_SPEC__INIT;
    int64_t until_deadline = spec->deadline ? (spec->deadline - core->now) / 60 : UNLIMITED;
    int64_t most = MIN(until_deadline, MIN(spec->time_limit, partition->conf->max_time));
    PB_SET(&trimmed, time_limit, MAX(most, spec->time_min));
    spec_amend(core, component, &trimmed);
}

struct job *sched_start(struct core *core, struct job *queued, const Allocation *const *allocations)
{
    struct job *job = queued;
    if (job_is_offer(queued))
        job = bid_reserve(core, queued);
    else if (array_is_remainder(queued))
        job = array_split(core, queued->array, bitmap_next(queued->array->waiting, 0));
    for (size_t i = 0; i < job->component_count; i++)
        trim_time_limit(core, &job->components[i], machine_partition(core->machine, allocations[i]->partition));
    run_reserve(core, job, allocations);
    (job->guest ? bid_claim : run_launch)(core, job);
    return job;
}
