/* What the scheduler can tell of a job in its queue. Expected starts are in plan.h, and its counters in state.h. */
#pragma once

#include "cluster/sched/state.h"

#define EXPLAIN_MAX_AHEAD 100000

struct standing_in_line {
    uint32_t jobs_ahead;     /* in the entry's partition, counted up to EXPLAIN_MAX_AHEAD */
    const struct job *first; /* of those; NULL if there are none */
};

/* The entry is one of job->queued. */
struct standing_in_line explain_line(const struct core *core, const struct entry *entry);

/* All the nodes that the job could use there. The caller frees the set. */
bitmap *explain_wanted_nodes(struct core *core, const struct entry *entry);
