/* Why allocations cannot pay for a job, with the figures. Private to this folder. */
#pragma once

#include "cluster/policy/allocation/allocation.h"

struct shortage {
    const char *reason; /* NULL if there is none */
    const char *cause;
    const char *remedy;
    bool lasting;            /* waiting alone will not mend it */
    const char *allocations; /* their names */
    double needed;           /* hours; 0 without a time limit */
    double obtainable;       /* as far as this cluster has heard */
};

/* Why the allocations could not pay for a pending job in a partition, even if it had room. It asks dbd for nothing. */
struct shortage judge_shortage(struct core *core, const struct job *job, const struct partition *partition,
                               arena *pool);
