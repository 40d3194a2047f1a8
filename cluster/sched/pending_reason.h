/* What, apart from a lack of nodes, keeps a job in the queue from starting. Each gives a pending reason, or NULL. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"

/* The partition's state, and its limits on time and nodes. */
const char *partition_reason(const struct core *core, const struct spec *spec, const struct partition *partition);

/* The limits of associations and QOS, and then allocations. placements is as for policy_blocks. */
const char *accounting_reason(struct core *core, const struct job *job, const struct partition *partition,
                              const Placement *const *placements);

/* Reasons whose end backfill cannot foresee: the two above, the array's throttle, and access to the reservation. */
const char *limit_reason(struct core *core, const struct job *job, const struct partition *partition);

/* Reasons whose end it can foresee: licences that are in use, and a reservation that has not begun. */
const char *shortage_reason(const struct core *core, const struct job *job);

/* limit_reason, or else shortage_reason. */
const char *waiting_reason(struct core *core, const struct job *job, const struct partition *partition);
