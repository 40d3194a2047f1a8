/* The job that a request about steps is for. */
#pragma once

#include "cluster/job/job.h"

struct step_job {
    struct job *job;
    size_t component; /* the one that was named, or the first */
};

/* A plain id is the one job that has it, as in SLURM_JOB_ID, even if it is also an array's. A job that the caller may
 * not see is not found. */
bool step_job_find(struct step_job *target, const struct core *core, const Caller *caller, const JobRef *ref,
                   GError **err);

bool step_job_check_running(const struct step_job *target, GError **err);

/* Only its own user may start processes in a job or see their streams; the site's root can become that user anyway. */
bool step_job_check_user(const struct step_job *target, const Caller *caller, GError **err);

/* Likewise, for one who is to run something in the job, or write to it. */
bool step_job_check_entry(const struct step_job *target, const struct core *core, const Caller *caller, GError **err);
