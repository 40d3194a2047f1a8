/* How long a step has run, by the node's monotonic clock and without its suspensions, and the limits on that. The
 * shepherd keeps them itself, so they hold while noded or the controller is away. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "proto/step.pb-c.h"

struct step;

struct run_time {
    uv_timer_t timer;
    uv_timer_t recorder; /* of its progress, in the spool */
    uint64_t began_at;   /* in uv_now's terms, like counted_at */
    uint64_t counted_ms; /* up to counted_at */
    uint64_t counted_at;
    uint64_t terms_version;
    uint64_t job_limit_ms; /* UINT64_MAX for none, like the next */
    uint64_t own_limit_ms;
};

void run_time_start(struct step *step);

/* Before the step's files are removed from the spool. */
void run_time_stop_recording(struct step *step);

/* Suspends or resumes the step if they say so. Ignores terms that are older than those it has. */
void run_time_set_terms(struct step *step, const StepTerms *terms);

/* srun's own --time, from now. */
void run_time_set_own_limit(struct step *step, uint32_t minutes);

uint64_t run_time_elapsed_ms(const struct step *step);

/* What the step is charged for: nothing that follows KillWait. */
uint64_t run_time_charged_ms(const struct step *step);

/* For an extern step, which only the controller ends: whether the job's time and KillWait have both passed. */
bool run_time_is_over(const struct step *step);
