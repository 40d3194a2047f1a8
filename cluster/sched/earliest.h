/* Finds the first time at which a job fits on the timeline. */
#pragma once

#include "cluster/sched/seeker.h"

struct opening {
    int64_t start;
    const Placement **placements; /* one for each component; NULL if there is no opening */
};

/* From one time until another, both included, on the nodes that are in service. The result is in pool. */
struct opening earliest_opening(const struct seeker *seeker, int64_t from, int64_t until, arena *pool);
