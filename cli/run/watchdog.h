/* A process that outlives srun or salloc, however that dies, just long enough to end its job. It has a session of
 * its own, so signals from the terminal or to the process group pass it by. Until then it tells the
 * controller now and again that the job is attended, which covers the loss of this whole host. */
#pragma once

#include <sys/types.h>

#include "common/client/client.h"
#include "proto/job.pb-c.h"

struct keeper {
    pid_t pid;    /* 0 if there is none */
    int lifeline; /* a pipe to it, which closes when this process ends */
};

/* Forks, so it must come before any thread. */
bool keeper_start(struct keeper *keeper, const client *link, const char *cluster, uint32_t job, GError **err);

/* Has it finish the job so, rather than cancel it. */
void keeper_hand_over(const struct keeper *keeper, const JobFinish *finish);

/* The job is no longer its concern. */
void keeper_dismiss(struct keeper *keeper);
