/* Runs real controller cores on a virtual clock, with nodes that obey at once. Nothing is stored or contacted. */
#pragma once

#include "common/base/arena.h"
#include "common/conf/conf.h"
#include "proto/job.pb-c.h"
#include "proto/policy.pb-c.h"

/* Clusters whose policies list them as members of a federation offer one another jobs, and share their usage. */
struct simulated_cluster {
    const struct conf *conf;
    const Policy *policy;       /* or NULL */
    const UsageCounters *usage; /* what had been used before the first job, or NULL */
};

struct simulated_job {
    const JobSpec *spec; /* no array and no dependency */
    const char *user;    /* whom no partition's AllowGroups, AllocNodes or RootOnly keeps out */
    size_t home;         /* the cluster where it is submitted; if that refuses it, the next ones are tried */
    int64_t submit_time;
    uint32_t run_seconds; /* unless its time limit or a preemption ends it first */

    /* What became of it. */
    const char *skipped; /* why it was refused or never started; NULL if it ran */
    const char *cluster;
    int64_t start_time; /* of its first run */
    int64_t end_time;   /* of its last */
    uint64_t node_seconds;
    uint64_t cpu_seconds;
};

struct simulation {
    const struct simulated_cluster *clusters;
    size_t cluster_count;
    struct simulated_job *jobs; /* in any order; those of one second are submitted as they are listed */
    size_t job_count;
    void (*progress)(size_t done, size_t total); /* or NULL */
};

/* Fills in what became of each job, with strings in pool. Fails only if a cluster cannot be set up. */
bool simulate(const struct simulation *plan, arena *pool, GError **err);
