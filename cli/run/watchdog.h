/* A small process that ends the job of an srun or salloc that dies, even by kill -9. It has a session of its own, so
 * signals from the terminal or to the process group do not reach it. While the command lives, it sends the controller
 * a heartbeat; if this whole host is lost, the heartbeats stop and InactiveLimit ends the job. */
#pragma once

#include <sys/types.h>

#include "cli/run/job_ending.h"

struct watchdog {
    pid_t pid;    /* 0 if there is none */
    int pipe_end; /* a pipe to it, which closes when this process ends */
};

/* Forks, so it must come before any thread. */
bool watchdog_start(struct watchdog *watchdog, const client *link, const char *cluster, uint32_t job, GError **err);

/* So that it can say how long the job was held, if the command dies. */
void watchdog_note_holding(const struct watchdog *watchdog, int64_t since);

/* For when the controller cannot be reached: the watchdog is to tell it later. */
void watchdog_hand_over(const struct watchdog *watchdog, const struct job_ending *ending);

/* Ends the watchdog, and leaves the job as it is. */
void watchdog_stop(struct watchdog *watchdog);
