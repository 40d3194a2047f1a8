/* PrologSlurmctld and EpilogSlurmctld. A run holds its nodes from before the one until after the other. */
#pragma once

#include "cluster/job/job.h"

/* These start the program if that is due, and say whether the run has to wait. Its end then moves the run on. */
bool bracket_open(struct core *core, struct job *job);
bool bracket_close(struct core *core, struct job *job);

/* For a job that could not be launched, here or at its holder, and is about to be requeued: makes it wait a while. */
void bracket_put_off(struct core *core, struct job *job);

static inline bool job_awaits_prolog(const struct job *job)
{
    return job->run && job->run->status.bracket == RUN_STATUS__BRACKET__IN_PROLOG;
}

/* For chore.c. */
void bracket_finish_prolog(struct core *core, struct job *job, const char *failure);
void bracket_finish_epilog(struct core *core, struct job *job, const char *failure);
