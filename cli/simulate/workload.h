/* Turns a trace and some slurm.conf files into a simulation. */
#pragma once

#include "common/base/pb.h"
#include "common/trace/swf.h"
#include "proto/simulation.pb-c.h"

struct workload_options {
    const char *partition; /* NULL: each cluster's default */
    double load;           /* jobs arrive this many times as fast */
};

struct workload {
    Simulation plan;
    SimulatedJob **jobs; /* one for each job of the trace; NULL if it cannot be simulated */
    uint64_t cpus;       /* of all the clusters */
};

/* The trace's group N becomes the account "gN", and its user N the user "uN", each with one share. Several clusters
 * form a federation, and a user submits at one of them. In pool; NULL if a file is not valid. */
struct workload *workload_new(const swf_trace *trace, char *const *conf_paths, struct workload_options options,
                              arena *pool, GError **err);

/* Why a job cannot be simulated, or NULL. */
const char *workload_skip_reason(const struct swf_job *job);

/* Interned. */
const char *workload_account(const struct swf_job *job);
