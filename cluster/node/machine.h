/* The cluster's nodes, partitions and licences, and how much of them is in use. */
#pragma once

#include "cluster/core/core.h"
#include "common/base/bitmap.h"

#define MAX_NODE_GRES 6

/* What jobs hold of one node. Planning works on copies of these. */
struct usage {
    uint32_t cpus;
    uint32_t jobs;
    uint32_t sole_uid; /* while reserved_for_user */
    uint16_t reserved_for_user;
    uint64_t memory;
    uint64_t gres[MAX_NODE_GRES]; /* in the order of the node's own list */
};

struct node {
    const struct node_conf *conf;
    size_t index;        /* in every bitmap of nodes: lighter nodes come first, so that is also the order of choice */
    size_t position;     /* in slurm.conf */
    NodeRecord record;   /* its strings are interned */
    struct agent *agent; /* the noded that speaks for it; NULL until one has */
    bitmap *busy_cpus;
    bitmap *busy_devices[MAX_NODE_GRES];
    GPtrArray *jobs;  /* that hold some of it */
    GPtrArray *parts; /* of steps that have not ended here */
    int64_t last_busy_time;
    uint64_t free_memory;
    double load;
    int64_t boot_time;
};

struct partition {
    const struct partition_conf *conf;
    size_t index;
    bitmap *nodes;
};

struct machine {
    struct node *nodes; /* by index */
    size_t node_count;
    struct node **listed; /* by position */
    GHashTable *node_by_name;
    struct usage *usage; /* by index */
    bitmap *usable;      /* answering, and neither down nor drained */
    bitmap *unfilled;    /* with a CPU free */
    GHashTable *agents;  /* by instance */
    GPtrArray *partitions;
    uint64_t *licenses_used; /* in the order of slurm.conf */
    uint64_t total_cpus;
};

struct machine *machine_new(const struct conf *conf);
void machine_free(struct machine *machine);

/* NULL if there is none of that name. */
struct node *machine_node(const struct machine *machine, const char *name);
struct partition *machine_partition(const struct machine *machine, const char *name);
struct partition *machine_default_partition(const struct machine *machine);

/* The nodes of a host list. The caller frees the set. */
bitmap *machine_parse_nodes(const struct machine *machine, const char *hostlist, GError **err);
const char *machine_fold_nodes(const struct machine *machine, const bitmap *nodes, arena *pool);

/* All that a set of nodes has: CPUs, memory, nodes and each kind of GRES, without billing. */
struct tres_list machine_resources(const struct machine *machine, const bitmap *nodes, arena *pool);
