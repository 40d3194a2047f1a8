/* Has skerry-simulate, the program beside this one that holds the controller's core, run a simulation. */
#pragma once

#include "common/base/pb.h"
#include "proto/simulation.pb-c.h"

/* In pool; NULL on failure. A terminal is shown the progress. */
const Fates *simulator_run(const Simulation *plan, arena *pool, GError **err);
