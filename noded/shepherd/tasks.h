/* Starts a step's tasks, and waits for them to end. */
#pragma once

#include "noded/step/step.h"

/* Returns when no process of the step is left. It fails only if the tasks could not be started. */
bool tasks_run(struct step *step, GError **err);
