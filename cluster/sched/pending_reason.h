/* What, apart from a lack of nodes, keeps a job in the queue from starting. Each gives a pending reason, or NULL. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"

/* The partition's limits on time and nodes. Sets err too. */
const char *partition_limit_reason(const struct core *core, const struct spec *spec, const struct partition *partition,
                                   GError **err);

/* Those, and its state. */
const char *partition_reason(const struct core *core, const struct spec *spec, const struct partition *partition);

/* Those, the array's throttle, access to its reservation and accounting limits: what no plan can foresee the end of. */
const char *limit_reason(struct core *core, const struct job *job, const struct partition *partition);

/* What a plan can: licences that are in use, and a reservation that has not begun. */
const char *shortage_reason(const struct core *core, const struct job *job);

/* Both. */
const char *waiting_reason(struct core *core, const struct job *job, const struct partition *partition);
