/* Signals and kills all of a step's processes: the shepherd's descendants other than its helpers, and whatever else is
 * in the step's cgroup. */
#pragma once

#include "noded/step/step.h"

/* SIGCONT does not reach a step that is suspended. */
void processes_signal(struct step *step, int signal, bool tasks_only);

/* Stops those of a suspended step. It bears repeating, since any process of their user's can wake them. */
void processes_keep_stopped(struct step *step);

bool processes_are_gone(const struct step *step);

/* Returns when none is left, or when some have proved unkillable, which drains the node. */
void processes_kill_all(struct step *step);
