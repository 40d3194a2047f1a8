/* Runs HealthCheckProgram when the controller asks, for one node at a time. As under Slurm, it is the program that
 * drains a node: its exit status is only logged. */
#pragma once

#include "noded/agent/agent.h"

struct health_checks *health_checks_new(const struct agent *agent);

/* Unless a check of that node is already waiting. */
void health_checks_add(struct health_checks *checks, const char *node);

/* Kills a check that is running. */
void health_checks_free(struct health_checks *checks);
