/* Whether limits let a job be submitted, start and go on. policy_admit, policy_blocks and policy_may_claim
 * are defined here. */
#pragma once

#include "cluster/core/core.h"

/* Ends the running jobs whose association or QOS has used up its GrpTRESMins or GrpWall. */
void verdict_end_overdrawn(struct core *core);
