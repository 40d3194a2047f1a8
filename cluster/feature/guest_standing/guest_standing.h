/* A job from another site is admitted only if its login has no more standing than its owner was granted (see
 * policy_check_guest). When that ceases to be so, the job waits if it has not started, and is killed if it has. */
#pragma once

#include "cluster/base/state.h"

/* For the shell, at the start and after each change: the sites that this one grants AccountingRights, as a comma list.
 */
void guest_standing_take_grants(struct core *core, const char *sites);
