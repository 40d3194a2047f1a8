/* A small process that ends the job of an srun or salloc that dies, even by kill -9. It has a session of its own, so
 * signals from the terminal or to the process group do not reach it. While the command lives, it sends the controller
 * a heartbeat; if this whole host is lost, the heartbeats stop and InactiveLimit ends the job. */
#pragma once

#include <sys/types.h>

#include "common/client/client.h"
#include "proto/job.pb-c.h"

struct watchdog {
    pid_t pid;    /* 0 if there is none */
    int pipe_end; /* a pipe to it, which closes when this process ends */
};

/* Forks, so it must come before any thread. */
bool watchdog_start(struct watchdog *watchdog, const client *link, const char *cluster, uint32_t job, GError **err);

/* For when the controller cannot be reached: the watchdog is to report this result later, rather than cancel the job.
 */
void watchdog_hand_over(const struct watchdog *watchdog, const JobFinish *finish);

/* Ends the watchdog, and leaves the job as it is. */
void watchdog_stop(struct watchdog *watchdog);
