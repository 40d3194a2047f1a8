/* Which account, QOS and wckey a job may use, and which it gets if it names none. policy_complete is defined here. */
#pragma once

#include "cluster/node/machine.h"
#include "common/policy/names.h"

/* NULL if the user may run jobs with that account and QOS in the partition. Otherwise the pending reason of one that
 * is already waiting, with err set for one that is being submitted. */
const char *access_fault(const struct core *core, struct policy_names names, const struct partition *partition,
                         GError **err);
