/* What follows when the scheduler has found room for a job in its queue. */
#pragma once

#include "cluster/job/job.h"

struct start_terms {
    const Placement *const *placements;
    uint32_t minutes; /* the time limit, for a job that would settle for less than it asked */
    bool backfilled;
};

/* Starts the job, or the next of its waiting tasks; if it is another cluster's, holds the nodes and claims it. Either
 * way they are taken, and the job's entries may be gone. */
void sched_start(struct core *core, struct job *queued, struct start_terms terms);
