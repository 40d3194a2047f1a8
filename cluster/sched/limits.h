/* What, apart from a lack of nodes, keeps a job in the queue from starting. Each gives a pending reason, or NULL. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"

/* The partition's limits on time and nodes. Sets err too. */
const char *partition_limit_reason(const struct core *core, const struct spec *spec, const struct partition *partition,
                                   GError **err);

/* Those, and its state. */
const char *partition_reason(const struct core *core, const struct spec *spec, const struct partition *partition);

/* All of it: the partition, the array's throttle, accounting limits and licences. */
const char *waiting_reason(struct core *core, const struct job *job, const struct partition *partition);
