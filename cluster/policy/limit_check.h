/* Whether limits let a job be submitted, start and go on. policy_admit, policy_blocks and policy_may_keep_nodes
 * are defined here. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/policy/binding.h"

/* One component of a job, under its QOS, as if it had that placement. */
struct demand limit_demand(const struct core *core, const struct job *job, size_t component, const Qos *qos,
                           const Placement *placement);

/* Whether the fairshare factor is less than the QOS's UsageThreshold. */
bool limit_is_below_threshold(struct core *core, const struct binding *binding);
