/* Where srun's --input, --output and --error lead: "all", "none", a rank, one file that srun opens, or a pattern
 * such as "out-%t", whose files the nodes open. A number that is no task's rank names a file. */
#pragma once

#include "cli/relay/relay.h"
#include "cli/srun/options.h"

/* The nodes' end. */
void redirect_route(const struct srun_options *options, TaskSetup *setup, arena *pool);

/* srun's end, in pool. There are options, and there is a wiring, for each component of the step. */
const struct wiring *redirect_wire(const struct srun_options *const *options, const StepPage *step, arena *pool,
                                   GError **err);
