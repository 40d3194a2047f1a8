/* Runs HealthCheckProgram when the controller asks, for one node at a time. As under Slurm, it is the program that
 * drains a node: its exit status is only logged. */
#pragma once

#include "noded/agent/agent.h"

struct checker *checker_new(const struct agent *agent);

/* Unless a check of that node is already waiting. */
void checker_add(struct checker *checker, const char *node);

/* Kills a check that is running. */
void checker_free(struct checker *checker);
