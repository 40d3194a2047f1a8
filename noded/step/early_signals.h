/* A user's signal that comes before a step's tasks have started, as during the prolog, waits for them. */
#pragma once

#include "noded/step/step.h"

void early_signals_open(struct step *step);

/* Like processes_signal, but held if it is early, or behind one that was. */
void early_signals_send(struct step *step, int signal, bool tasks_only);

/* Once the tasks have started. What was held follows a moment later, so that a script can first set its traps. */
void early_signals_release(struct step *step);
