/* The names that people know a job's states by. */
#pragma once

#include "common/base/arena.h"
#include "common/base/error.h"
#include "proto/job.pb-c.h"

/* "PENDING", and "PD". */
const char *job_state_name(JobState state);
const char *job_state_code(JobState state);

/* A comma list of all the names, in pool. */
const char *job_state_names(arena *pool);

/* Whether the run is over, and its processes gone. */
bool job_state_is_final(JobState state);

/* Ranks how tasks or components ended, the worst highest: by exit code, then signal, then whether they completed. */
uint64_t job_end_badness(JobState state, uint32_t exit_code, uint32_t signal);

/* Takes a name or a code, in any letter case. */
bool job_state_parse(const char *text, JobState *state, GError **err);

/* A set of states is the sum of their bits. */
#define JOB_STATE_BIT(state) (1U << (state))
#define JOB_STATES_ALL (JOB_STATE_BIT(JOB_STATE__COMPLETING + 1) - 1)

/* Adds a list such as "R,pending" or "all" to *states. Slurm's passing states that no job has here, such as
 * CONFIGURING, are taken and add nothing, so the set may stay empty. */
bool job_states_parse(const char *list, unsigned *states, GError **err);

/* SPECIAL_EXIT is no JobState, but how a pending job is shown while RequeueExitHold holds it. */
bool job_states_name_special_exit(const char *list);
const char *job_view_state_name(const JobView *job);
const char *job_view_state_code(const JobView *job);
