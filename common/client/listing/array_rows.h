/* Turning a waiting job into several rows, and back. Each returns a new array, whose new JobViews are in pool. */
#pragma once

#include "common/base/arena.h"

/* A row for each task of an array that has not started. */
GPtrArray *squeue_expand_tasks(const GPtrArray *jobs, arena *pool);

/* A row for each partition that a job waits in. */
GPtrArray *squeue_expand_partitions(const GPtrArray *jobs, arena *pool);

/* The other way: a task that has a record of its own, but waits as the rest of its array does, joins their row. */
GPtrArray *squeue_gather_tasks(const GPtrArray *jobs, arena *pool);
