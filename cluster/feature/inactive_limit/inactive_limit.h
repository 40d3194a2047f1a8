/* A job that srun or salloc holds is cancelled if nothing is heard of that command for InactiveLimit, as when its
 * host has failed. A running step counts as word, since a node ends a step whose srun is gone. Silence counts
 * only while the command could have been heard: not through an outage of its fedd, the bus or this controller. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"

/* When the job must next have been attended. INT64_MAX if it need not be. */
int64_t attendance_deadline(const struct core *core, const struct job *job);

/* That time has come. */
void attendance_lapse(struct core *core, struct job *job);

request_handler attendance_handle, attendance_handle_echo;
