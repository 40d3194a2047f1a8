/* The life of a job's run, from getting its nodes to giving them back. Those that change the job call job_changed. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"

/* Starts a pending job, which must not be an array's waiting tasks, in two steps: it takes one placement for each
 * component, and then it is launched and charged. Only another cluster's job waits in between. */
void run_take_nodes(struct core *core, struct job *job, const Placement *const *placements);
void run_launch(struct core *core, struct job *job);

/* Goes on with a run that has waited for PrologSlurmctld, EpilogSlurmctld or word from its command. */
void run_proceed(struct core *core, struct job *job);

/* Ends a job that is not finished: at once if it is pending, else when its steps have ended. The first outcome
 * stands, but a cancel calls off a requeue. */
void run_end(struct core *core, struct job *job, JobState outcome);

/* Ends this run likewise, unless it is over, and lets the job wait for the next. */
void run_requeue(struct core *core, struct job *job, JobState outcome);

void run_suspend(struct core *core, struct job *job);
void run_resume(struct core *core, struct job *job);

enum signal_scope {
    SIGNAL_STEPS,       /* the tasks of every step that srun started */
    SIGNAL_BATCH_SHELL, /* that process alone */
    SIGNAL_EVERYTHING,
};
void run_signal(struct core *core, const struct job *job, uint32_t signal, enum signal_scope scope);
void run_signal_component(struct core *core, const struct job *job, size_t component, uint32_t signal,
                          enum signal_scope scope);

/* For step.c: the step has left job->run->steps, and is about to be freed. */
struct step;
void run_step_ended(struct core *core, struct job *job, const struct step *step);

struct run *run_new(void);

void run_free(struct core *core, struct run *run);

/* For a job that could not be launched, here or at its holder, and is about to be requeued: makes it wait a while. */
void run_put_off(struct core *core, struct job *job);

/* For a run whose script has failed: whether RequeueExit or RequeueExitHold gives the job another. The latter holds it.
 */
bool run_requeues_for_exit(const struct core *core, struct job *job, uint32_t code, uint32_t signal);
