/* Counts the placements of the jobs that have nodes against the machine, and keeps them on the timeline. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"

/* Decides which of each node's CPUs and devices the shares get. */
void node_use_choose_ids(const struct core *core, const JobSpec *spec, Placement *placement, arena *pool);

/* The job takes, or gives back, all that its components' placements name. */
void node_use_take(struct core *core, struct job *job);
void node_use_release(struct core *core, struct job *job);

/* Follows a change to its time limit, to whether it is suspended, or to who may preempt it. */
void node_use_refresh(struct core *core, struct job *job);
