/* Adds up the results of a step on each node, in its record. */
#pragma once

#include "cluster/run/step.h"

void result_merge(struct step *step, size_t view, const StepResult *result, int64_t now_ms);

/* After the last: gives each view its final state and times. */
void result_conclude(struct step *step);

/* Keeps the worse of two ways to exit: any signal is worse than any code. */
void result_keep_worst(uint32_t *code, uint32_t *signal, uint32_t other_code, uint32_t other_signal);

/* Likewise for one component, which may be over before the others. */
void result_conclude_view(const struct step *step, StepView *view, int64_t end_time);
