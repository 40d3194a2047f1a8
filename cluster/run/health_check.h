/* Decides when each node runs HealthCheckProgram. */
#pragma once

#include "cluster/node/machine.h"

/* Once a second. */
void health_checks_tick(struct core *core);

/* Whatever its state, as when its noded has just started. */
void health_check_order(struct core *core, const struct node *node);
