/* The job that a request about steps is for. */
#pragma once

#include "cluster/job/job.h"

struct host_job {
    struct job *job;
    size_t component; /* the one that was named, or the first */
};

/* A plain id is the one job that has it, as in SLURM_JOB_ID, even if it is also an array's. */
bool host_job_find(struct host_job *host, const struct core *core, const JobRef *ref, GError **err);

bool host_job_check_running(const struct host_job *host, GError **err);

/* Only its own user may start processes in a job or see their streams; the site's root can become that user anyway. */
bool host_job_check_user(const struct host_job *host, const Caller *caller, GError **err);
