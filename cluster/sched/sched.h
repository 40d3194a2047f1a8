/* Decides which pending jobs start, and which make way for them. README.md explains how. */
#pragma once

#include "cluster/job/job.h"

struct partition;

struct sched *sched_new(const struct core *core);
void sched_free(struct sched *sched);

/* The reason to show for any job. For one in the queue it comes from its lanes, and not from job->reason. */
const char *sched_reason(const struct core *core, const struct job *job);

/* A pending job's priority in one of its partitions. */
uint32_t sched_priority(struct core *core, const struct job *job, const struct partition *partition);

/* Starts what can start, if anything has changed, and does a bounded slice of planning. Whether it did anything. */
bool sched_run(struct core *core);

/* When sched_run will have more to do even if nothing happens, in milliseconds; INT64_MAX for never. */
int64_t sched_next_wake(const struct core *core);
