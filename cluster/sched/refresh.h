/* Works the waiting jobs' priorities out afresh, in slices, so that a long queue takes a fiftieth of the time. */
#pragma once

#include "cluster/job/job.h"

/* Does a slice, if one is due. */
void refresh_run(struct core *core);

/* In milliseconds; INT64_MAX for never. */
int64_t refresh_next_wake(const struct core *core);
