/* "Did you mean", for a job that names a partition, an account or a QOS that it cannot have. Each ends *err with a name
 * that the caller could list, if one is near enough, and returns false. */
#pragma once

#include "cluster/base/state.h"

bool suggest_partition(const struct core *core, const Caller *caller, const char *typed, GError **err);

/* Goes by the code of *err. Only a job's owner is told of their accounts. */
bool suggest_policy(const struct core *core, const Caller *caller, const char *owner, const JobSpec *spec,
                    GError **err);
