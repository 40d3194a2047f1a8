/* How many jobs are in each state and partition, kept as they change so that nobody need walk over them. */
#pragma once

#include "cluster/job/job.h"

struct headcount {
    JobState state;
    const char *partitions; /* the one that the jobs run in, or the list that they wait in */
    uint64_t jobs;
};

/* A set of struct headcount, each with some jobs. */
GHashTable *headcounts_new(void);

/* The job, which stood for job->counted jobs, now stands for this many. One that is only on offer here, or runs
 * elsewhere, is left to the other cluster. */
void headcount_track(struct core *core, struct job *job, uint32_t count);
