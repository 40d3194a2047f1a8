/* The jobs that wait only for resources or limits: a queue for each partition, in order of priority. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"

/* A job has one for each partition that it could run in. */
struct entry {
    struct job *job;
    const struct partition *partition;
    uint32_t priority;
    GSequenceIter *place;
    struct entry *sibling;
};

struct queue {
    GSequence *entries;
    GSequenceIter *cursor; /* how far the walk has come; it stays valid as entries come and go */
};

struct sched {
    struct queue *queues; /* by partition */
    size_t queue_count;
    bool due;
    GArray *first_in_line; /* ids of the jobs whose reason is Resources */
    bool priorities_stale;
    int64_t prioritized_ms;
};

/* A walk visits the entries of all the queues together: by partition tier, then priority, then age. There is one walk
 * at a time. queue_peek gives NULL at its end. */
void queue_rewind(struct sched *sched);
struct entry *queue_peek(const struct sched *sched);
void queue_pass(struct sched *sched, const struct entry *entry);
void queue_pass_partition(struct sched *sched, const struct partition *partition);

/* Works out the priorities of all pending jobs afresh, if that is due. */
void queue_refresh_priorities(struct core *core);
