/* Whether the srun or salloc that holds a job could have been heard. Each fedd answers the controller's beacons, so a
 * gap in those echoes is an outage of that fedd, of the bus or of this controller. */
#pragma once

#include "cluster/job/job.h"

/* Since when the way from the job's command has been open without a break. INT64_MAX while it is closed. */
int64_t fedd_link_open_since(const struct core *core, const struct job *job);

/* When it was last known to be open, or else when the controller started. */
int64_t fedd_link_heard_at(const struct core *core, const struct job *job);

/* Whether it has been closed at any time since the job started. */
bool fedd_link_has_failed(const struct core *core, const struct job *job);
