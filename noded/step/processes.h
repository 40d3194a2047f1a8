/* Signals and kills all of a step's processes: the shepherd's descendants other than its helpers, and whatever else is
 * in the step's cgroup. */
#pragma once

#include "noded/step/step.h"

void processes_signal(struct step *step, int signal, bool tasks_only);
bool processes_are_gone(const struct step *step);

/* Returns when none is left, or when some have proved unkillable, which drains the node. */
void processes_kill_all(struct step *step);
