/* Decides which pending jobs start, and which make way for them. README.md explains the parts. */
#pragma once

#include "cluster/job/job.h"

struct partition;

struct sched *sched_new(const struct core *core);
void sched_free(struct sched *sched);

/* Puts a job that waits only for resources or limits in its partitions' queues, or moves it there. */
void sched_enqueue(struct core *core, struct job *job);
void sched_dequeue(struct core *core, struct job *job);

/* For job_changed: follows a job that has started. Gives the time at which sched_wake is to be called for it. */
int64_t sched_track(struct core *core, struct job *job);
void sched_wake(struct core *core, struct job *job);

/* The reason to show for any job. Of one in the queue, job->reason says no more than that. */
const char *sched_reason(const struct core *core, const struct job *job);

/* How long any job has waited for what. The caller clears the copy. */
struct waits sched_waits(const struct core *core, const struct job *job);

/* A pending job's priority in one of its partitions. */
uint32_t sched_priority(struct core *core, const struct job *job, const struct partition *partition);

/* The priority to show for a pending job that is in no queue. */
uint32_t sched_waiting_priority(struct core *core, const struct job *job);

/* Something has happened that may let a job start. */
void sched_poke(struct core *core);

/* Priorities may have changed. They are worked out afresh at once if the queue is short, else in slices. */
void sched_reprioritize(struct core *core);

/* What limits or reservations allow may have changed: gives each job in the queue its reason again. */
void sched_review_limits(struct core *core);

/* Starts what can start, if anything has changed, and does a bounded slice of planning. Whether it did anything. */
bool sched_run(struct core *core);

/* When sched_run will have more to do even if nothing happens, in milliseconds; INT64_MAX for never. */
int64_t sched_next_wake(const struct core *core);
