/* Where srun's --input, --output and --error lead: "all", "none", a rank, one file that srun opens, or a pattern
 * such as "out-%t", whose files the nodes open. A number that is no task's rank names a file. */
#pragma once

#include "cli/relay/relay.h"
#include "cli/srun/options.h"

/* The nodes' end. */
void redirect_route(const struct srun_options *options, TaskSetup *setup, arena *pool);

/* srun's end, in pool. It takes the options of each component of the step, and gives the streams of each. */
const struct task_streams *redirect_open(const struct srun_options *const *options, const StepPage *step, arena *pool,
                                         GError **err);
