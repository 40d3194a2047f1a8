/* Jobs that the scheduler has suspended: for a job that preempted them, or to take turns with others on the same CPUs.
 * They keep their CPUs, and resume when no job is running on those. */
#pragma once

#include "cluster/job/job.h"

struct gang *gang_new(void);
void gang_free(struct gang *gang);

void gang_pause(struct core *core, struct job *job);

/* Follows each change to a job that has started. */
void gang_track(struct core *core, struct job *job);

/* Suspends and resumes jobs, if anything has changed or a time slice is over. Whether it looked. */
bool gang_run(struct core *core, bool changed);

/* When the present time slice ends; INT64_MAX if nobody waits for that. */
int64_t gang_next_rotation(const struct core *core);
