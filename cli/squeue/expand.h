/* Turning a waiting job into several rows. Each returns a new array, whose new JobViews are in pool. */
#pragma once

#include "common/base/arena.h"

/* A row for each task of an array that has not started. */
GPtrArray *squeue_expand_tasks(const GPtrArray *jobs, arena *pool);

/* A row for each partition that a job waits in. */
GPtrArray *squeue_expand_partitions(const GPtrArray *jobs, arena *pool);
