/* What the sites that are leaving, or have left, change in a cluster's policy. The catalog stays as it is, so their
 * clusters keep their numbers, by which their jobs are found, and their places if they come back. */
#pragma once

#include "common/base/arena.h"
#include "proto/policy.pb-c.h"

/* Across the border of a site that is leaving, members see each other as draining; and once it has left, not at all. It
 * then has no allocations either. known is clusters_list's, and is borrowed from. */
void departures_apply(Policy *policy, const Directory *known, arena *pool);
