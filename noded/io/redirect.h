/* Where each task's standard input, output and error lead: to files, to srun, to a terminal or nowhere. */
#pragma once

#include "noded/step/step.h"

/* Names the files of all tasks, and empties those that several will write to. */
bool redirect_plan(struct step *step, GError **err);

/* Just before a task starts: makes its pipes or its terminal. */
bool redirect_connect(struct task *task, GError **err);

/* In the task's own process, as the user. */
bool redirect_open_files(const struct task *task, GError **err);
