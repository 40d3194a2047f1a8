/* The scripts that run as the user around a task: the login shell, and the task prologs and epilogs of
 * slurm.conf and of srun. Each has a time limit. */
#pragma once

#include "common/job/variables.h"
#include "noded/step/step.h"

/* In the task's process. Does nothing unless the job asks for it. */
bool task_scripts_add_login_environment(const struct step *step, variables *environment, GError **err);

/* In the task's process. A prolog's lines "export NAME=value", "unset NAME" and "print text" are obeyed. */
bool task_scripts_run_prologs(const struct task *task, variables *environment, GError **err);

/* In the shepherd, after the task has ended. */
bool task_scripts_run_epilogs(struct task *task, GError **err);
