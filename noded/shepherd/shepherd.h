/* The life of a step on one node. */
#pragma once

#include "noded/machine/identity.h"
#include "noded/machine/machine.h"

/* What the nursery gives a process that it has forked. */
struct assignment {
    const struct machine *machine;
    const struct spool *spool;
    const struct identity *user;
    int launch;  /* as in struct handover */
    int orders;  /* likewise */
    int signals; /* a signalfd for SIGCHLD, SIGTERM and SIGPIPE, which are blocked */
};

/* Returns when the result is durable. The process must then exit. */
void shepherd_run(const struct assignment *assignment);
