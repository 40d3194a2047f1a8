/* Counts allocations against the machine, or against a plan's copy of its usage. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"

/* usage has an item for each node. */
void usage_add(const struct machine *machine, struct usage *usage, const Allocation *allocation, uint32_t uid);
void usage_remove(const struct machine *machine, struct usage *usage, const Allocation *allocation);

/* Decides which of each node's free CPUs and devices the shares get. */
void holding_choose_ids(const struct machine *machine, Allocation *allocation, arena *pool);

/* The job takes, or gives back, all that its components' allocations name. */
void holding_take(struct core *core, struct job *job);
void holding_release(struct core *core, struct job *job);
