/* Decides which pending jobs start. */
#pragma once

#include "cluster/job/job.h"

struct sched *sched_new(const struct core *core);
void sched_free(struct sched *sched);

/* Puts a job that waits only for resources or limits in its partitions' queues, or moves it there. */
void sched_enqueue(struct core *core, struct job *job);
void sched_dequeue(struct core *core, struct job *job);

/* The priority to show for a pending job that is in no queue. */
uint32_t sched_waiting_priority(struct core *core, const struct job *job);

/* Something has happened that may let a job start. */
void sched_poke(struct core *core);

/* Priorities may have changed. They are worked out afresh at once if the queue is short, else soon. */
void sched_reprioritize(struct core *core);

/* Starts what can start, if anything has changed since the last time. Whether it did look. */
bool sched_run(struct core *core);
