/* When a job that has not been submitted would start, if every job ran to its time limit. */
#pragma once

#include "cluster/job/job.h"

/* In pool, without an id. It reckons with the jobs that are booked: see plan_await. */
Forecast *forecast_start(struct core *core, const struct job *job, arena *pool);
