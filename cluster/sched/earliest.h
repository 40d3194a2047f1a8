/* Finds the first time at which a job fits on the timeline. */
#pragma once

#include "cluster/sched/queued_job.h"

struct opening {
    int64_t start;
    const Placement **placements; /* one for each component; NULL if there is no opening */
};

/* From one time until another, both included, on the nodes that are in service. The result is in pool. */
struct opening earliest_opening(const struct queued_job *queued_job, int64_t from, int64_t until, arena *pool);

/* When a job that has not been submitted would start, if every job ran to its time limit. In pool, without an id. It
 * reckons with the jobs that are booked: see backfill_await. */
Forecast *forecast_start(struct core *core, const struct job *job, arena *pool);
