/* Jobs that the scheduler has suspended: for a job that preempted them, or to take turns with others on the same CPUs.
 * They keep their CPUs, and resume when no job is running on those. */
#pragma once

#include "cluster/job/job.h"

struct turns *turns_new(void);
void turns_free(struct turns *turns);

void turns_pause(struct core *core, struct job *job);

/* Follows each change to a job that has started. */
void turns_track(struct core *core, struct job *job);

/* Suspends and resumes jobs, if anything has changed or a time slice is over. Whether it looked. */
bool turns_run(struct core *core, bool changed);

/* When the present time slice ends; INT64_MAX if nobody waits for that. */
int64_t turns_next_rotation(const struct core *core);
