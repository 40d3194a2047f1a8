/* A controller refuses a cycle of dependencies among its own jobs, but cannot see one that passes through another
 * cluster. scontrol looks for those, by following the dependencies from cluster to cluster. */
#pragma once

#include "cli/scontrol/session.h"

/* Fails if giving the filter's jobs this dependency would make one of them wait for itself. */
bool dependency_cycle_check(struct session *session, const JobFilter *filter, const char *dependency, GError **err);
