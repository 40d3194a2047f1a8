/* What srun or salloc tells the controller at the end of its own job. It says how long the job was held, so that the
 * charge is the same however late it is heard. */
#pragma once

#include "common/client/client.h"
#include "proto/job.pb-c.h"

struct job_ending {
    bool cancels;
    uint32_t exit_code;
    uint32_t exit_signal;
    uint64_t held_ms; /* 0 if only the job's steps count */
};

/* From a time on the monotonic clock until now. 0 if that time is. */
uint64_t job_ending_held_ms(int64_t holding_since);

struct call job_ending_call(const struct job_ending *ending, const char *cluster, uint32_t job, arena *pool);
