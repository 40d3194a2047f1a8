/* Starting a step's tasks, and seeing them to their end. */
#pragma once

#include "noded/step/step.h"

/* Returns when no process of the step is left. It fails only if the tasks could not be started. */
bool tasks_run(struct step *step, GError **err);

/* Takes a descriptor for a task that has not started, and returns the number that it will have there. */
int tasks_give_descriptor(struct task *task, int file);

void tasks_note_exit(struct task *task);
