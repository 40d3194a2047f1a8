/* Runs real controller cores on a virtual clock, with nodes that obey at once. Nothing is stored or contacted. */
#pragma once

#include "common/base/pb.h"
#include "proto/simulation.pb-c.h"

/* Told how many of the jobs have been dealt with. */
typedef void simulation_progress(size_t done, size_t total);

/* In pool. NULL, with err set, if a cluster cannot be set up. progress may be NULL. */
Fates *simulate(const Simulation *plan, simulation_progress *progress, arena *pool, GError **err);
