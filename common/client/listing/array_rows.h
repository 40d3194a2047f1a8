/* One row for each waiting array task or partition, as with squeue -r and -P, or one for a whole array. Each takes an
 * array of JobViews and returns a new one, whose new JobViews are in pool. */
#pragma once

#include "common/base/arena.h"

/* A row for each task of an array that has not started. */
GPtrArray *job_rows_by_task(const GPtrArray *jobs, arena *pool);

/* A row for each partition that a job waits in. */
GPtrArray *job_rows_by_partition(const GPtrArray *jobs, arena *pool);

/* The other way: a task that has a record of its own, but waits as the rest of its array does, joins their row. */
GPtrArray *job_rows_by_array(const GPtrArray *jobs, arena *pool);
