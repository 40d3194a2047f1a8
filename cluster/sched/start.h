/* What follows when the scheduler has found room for a job in its queue. */
#pragma once

#include "cluster/job/job.h"

/* Starts the job, or the next of its waiting tasks; if it is another cluster's, holds the nodes and claims it. Either
 * way they are taken, and the job's entries may be gone. Gives the job that took them. */
struct job *sched_start(struct core *core, struct job *queued, const Allocation *const *allocations);
