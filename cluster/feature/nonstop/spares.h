/* Hot spares: idle nodes that each partition keeps from the queue, for jobs that lose a node. They are not stored. A
 * controller that starts afresh finds them still idle, and takes them again before it schedules. */
#pragma once

#include "cluster/node/machine.h"

/* Brings each partition up to its HotSpareCount, as far as it has idle nodes. */
void spares_refill(struct core *core);

/* The node stops being a spare, if it was one. */
void spares_release(struct core *core, const struct node *node);
