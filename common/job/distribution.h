/* How a step's tasks are numbered over its nodes, as --distribution writes it. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"

enum distribution_kind {
    DISTRIBUTION_BLOCK,     /* all of one node's tasks, then the next's */
    DISTRIBUTION_PLANE,     /* plane tasks to each node in turn; "cyclic" is a plane of 1 */
    DISTRIBUTION_ARBITRARY, /* a task for each name in --nodelist, in that order */
};

/* How tasks take the CPUs of a node's sockets, or of a socket's cores. */
enum cpu_order {
    CPU_ORDER_BLOCK,   /* all of one, then the next */
    CPU_ORDER_CYCLIC,  /* a task to each in turn */
    CPU_ORDER_FCYCLIC, /* a CPU from each in turn */
};

struct distribution {
    enum distribution_kind kind;
    uint32_t plane;
    enum cpu_order over_sockets;
    enum cpu_order over_cores;
    bool pack;    /* fill each node before the next gets more than one task */
    bool no_pack; /* spread the tasks evenly */
};

/* "NODES[:SOCKETS[:CORES]][,Pack|NoPack]". NULL is the default, block. */
bool distribution_parse(const char *text, struct distribution *distribution, GError **err);

/* Reorders CPU ids so that up to per_turn of them come from each group in turn. A group is that many consecutive ids,
 * such as a socket's; within it the order stays. */
void distribution_deal_cpus(uint32_t *ids, size_t count, uint32_t group_size, uint64_t per_turn);
