/* What follows from a job's facts and the time. job_changed, in job.h, is defined here too. */
#pragma once

#include "cluster/job/job.h"

/* Derives everything afresh for a job whose own facts are unchanged, so that it need not be stored again. */
void job_reconsider(struct core *core, struct job *job);

/* Likewise for every job, after a restart or a new policy. */
void jobs_reconsider(struct core *core);

/* The last moment at which a job can start and still meet its deadline; INT64_MAX if it has none. */
int64_t job_last_start(const JobSpec *spec);

/* OverTimeLimit, in a partition that may be NULL. */
struct partition;
uint32_t job_grace_minutes(const struct core *core, const struct partition *partition);

/* Acts on the timers that are due. */
void jobs_wake_due(struct core *core);
int64_t jobs_next_wake(const struct core *core); /* in milliseconds */

/* Takes the job out of everything that job_changed put it in. */
void job_unlink(struct core *core, struct job *job);
