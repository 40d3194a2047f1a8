#include "cluster/sched/start.h"

#include "cluster/federation/bid.h"
#include "cluster/job/array.h"
#include "cluster/job/spec.h"
#include "cluster/run/run.h"
#include "cluster/sched/state.h"

static void settle_for(struct core *core, struct component *component, uint32_t minutes)
{
    JobSpec trimmed = JOB_SPEC__INIT;
    PB_SET(&trimmed, time_limit, minutes);
    spec_amend(core, component, &trimmed);
}

void sched_start(struct core *core, struct job *queued, struct start_terms terms)
{
    struct job *job = queued;
    queued->evictions -= queued->evictions > 0;
    if (job_is_offer(queued))
        job = bid_reserve(core, queued);
    else if (array_is_remainder(queued))
        job = array_split(core, queued->array, bitmap_next(queued->array->waiting, 0));
    for (size_t i = 0; job_spec(job)->has_time_min && i < job->component_count; i++)
        settle_for(core, &job->components[i], terms.minutes);
    run_reserve(core, job, terms.placements);
    job->run->status.backfilled = terms.backfilled;
    core->sched->stats.started++;
    core->sched->stats.backfilled += terms.backfilled;
    if (terms.backfilled && job->component_count > 1)
        core->sched->stats.backfilled_components += job->component_count;
    (job->guest ? bid_claim : run_launch)(core, job);
}
