/* What follows from a job's facts and the time. job_changed, in job.h, is defined here too. */
#pragma once

#include "cluster/job/job.h"

/* Derives everything afresh for a job whose own facts are unchanged, so that it need not be stored again. */
void job_reconsider(struct core *core, struct job *job);

/* Likewise for every job, after a restart or a new policy. */
void jobs_reconsider(struct core *core);

/* For the scheduler's track: the reason why a pending job is not to be in this cluster's queue, or NULL. */
const char *job_obstacle(struct core *core, const struct job *job);

/* Whether some part still needs the job, so that it is not purged even if it has finished. */
bool job_is_kept(const struct core *core, const struct job *job);
