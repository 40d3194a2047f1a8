/* The job that srun or salloc makes for itself, and that must not outlive it. */
#pragma once

#include "cli/option/option.h"
#include "cli/run/watchdog.h"
#include "common/client/client.h"

#define WAIT_FOREVER UINT32_MAX

struct job_allocation_request {
    Submission *submission;
    uint32_t wait_seconds; /* seconds to wait for it to start */
    bool quiet;
    bool announce_pending; /* with the line that salloc adds */
};

struct job_allocation {
    client *link;
    const char *cluster;
    uint32_t id;
    struct watchdog watchdog;
    int64_t holding_since; /* by the monotonic clock, or 0 */
};

/* Submits the job and waits for it to start. After a failure, or a signal meanwhile, no job is left. */
bool job_allocation_obtain(struct job_allocation *allocation, client *link, struct job_allocation_request request,
                           arena *pool, GError **err);

/* For salloc: the job is in use from now on, and not only while it has steps. */
void job_allocation_hold(struct job_allocation *allocation);

/* Ends the job with the status of what ran in it. If the controller is away, the watchdog tells it later. */
void job_allocation_release(struct job_allocation *allocation, uint32_t exit_code, uint32_t exit_signal);

/* Likewise, as CANCELLED. */
void job_allocation_cancel(struct job_allocation *allocation);

/* For --immediate[=SECONDS], whose field is a wait_seconds. */
option_setter job_allocation_set_immediate;
