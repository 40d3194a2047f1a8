/* The host's sockets, cores and threads, from hwloc, and where a node's numbered CPUs lie among them. An emulated
 * node may have more CPUs than the host: its numbers then wrap around. */
#pragma once

#include "common/conf/node.h"
#include "common/job/cpu_bind.h"
#include "common/job/distribution.h"
#include "proto/resource.pb-c.h"

typedef struct hwloc_topology topology;

struct topology_counts {
    unsigned sockets;
    unsigned cores;
    unsigned threads;
};

/* Covers the CPUs that this process is allowed to use. */
topology *topology_load(GError **err);
void topology_free(topology *host);
struct topology_counts topology_count(topology *host);

/* The share's CPUs as the kernel numbers them, such as "0-3,8"; NULL if it names none. The caller frees it. */
char *topology_cpu_list(topology *host, const struct node_conf *node, const NodeShare *share);

/* One task's place among those of its step on a node. */
struct affinity {
    const struct node_conf *node;
    const NodeShare *share;
    const struct cpu_bind *bind;
    uint32_t local_id;
    uint32_t local_tasks;
    uint32_t cpus_per_task;
    uint32_t threads_per_core; /* 0 is all of them */
    uint32_t tasks_per_core;   /* in these two, 0 is no limit */
    uint32_t tasks_per_socket;
    struct distribution distribution;
};

/* Binds the calling process. Returns the mask in hexadecimal, which the caller frees, or NULL. */
char *topology_bind(topology *host, const struct affinity *task, GError **err);
