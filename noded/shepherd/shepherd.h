/* A shepherd runs one step on one node from launch to result, as slurmstepd does. */
#pragma once

#include "noded/machine/identity.h"
#include "noded/machine/machine.h"

/* What the fork server gives a process that it has forked. */
struct shepherd_start {
    const struct machine *machine;
    const struct spool *spool;
    const struct identity *user;
    int launch;  /* as in struct fork_request */
    int orders;  /* likewise */
    int signals; /* a signalfd for SIGCHLD, SIGTERM and SIGPIPE, which are blocked */
};

/* Returns when the result is durable. The process must then exit. */
void shepherd_run(const struct shepherd_start *start);
