/* Where srun's --input, --output and --error lead: "all", "none", a rank, one file that srun opens, or a pattern
 * such as "out-%t", whose files the nodes open. */
#pragma once

#include "cli/relay/relay.h"
#include "cli/run/srun_options.h"

/* The nodes' end. */
void redirect_route(const struct srun_options *options, TaskSetup *setup, arena *pool);

/* srun's end, for the step in one component. files maps each path that has been opened to its descriptor. */
bool redirect_wire(const struct srun_options *options, const StepView *step, GHashTable *files, struct wiring *wiring,
                   GError **err);
