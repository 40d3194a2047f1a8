/* A controller refuses a cycle of dependencies among its own jobs. One that passes through another cluster can only be
 * seen from outside, by following it there. */
#pragma once

#include "cli/scontrol/session.h"

/* Fails if giving the filter's jobs this dependency would make one of them wait for itself. */
bool cycles_check(struct session *session, const JobFilter *filter, const char *dependency, GError **err);
