/* A cluster's jobs, nodes and resources in sums, for monitoring. */
#pragma once

#include "cluster/core/core.h"
#include "proto/diagnosis.pb-c.h"

/* In pool. It goes out to people whom nobody has identified, so it has nothing that is hidden or private. */
Census *census_take(const struct core *core, arena *pool);
