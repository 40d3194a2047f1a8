/* How a run ended, and after how long. News can be late by any amount, so the controller's order to end a run is only a
 * first answer. The last word is that of the nodes, and of the srun or salloc that held the job, each by its own clock.
 * These change the job's facts, and leave job_changed to their callers. */
#pragma once

#include "cluster/run/step.h"

/* The first outcome stands, but a cancel calls off a requeue. */
void outcome_order(struct core *core, struct job *job, JobState outcome, bool requeue);

/* For each node's result, and then for the step when it has them all. */
void outcome_note_result(struct core *core, const struct step *step, const StepResult *result);
void outcome_note_step(struct core *core, const struct step *step);

/* For a node step whose node will never give a result. */
void outcome_note_silence(const struct node_step *node_step);

/* Takes the word of a job's srun or salloc. finish is NULL if it cancelled the job. */
void outcome_note_report(struct job *job, uint64_t held_ms, const JobFinish *finish);

/* Whether a job that is ending should wait for that word, because an outage may have held it up. */
bool outcome_awaits_report(const struct core *core, const struct job *job);

/* The seconds after which its nodes end a run by themselves. */
int64_t outcome_longest(const struct core *core, const RunStatus *run);

/* Once only the extern step is left: settles the outcome, the end time and the seconds to be charged. */
void outcome_conclude(struct core *core, struct job *job);
