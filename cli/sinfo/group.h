/* A row of sinfo: the nodes that look alike in the columns that are shown. */
#pragma once

#include "common/client/table/layout.h"
#include "proto/cluster.pb-c.h"

struct node_group {
    NodeView first; /* comes first, so that a field can be read straight from it; all unset if there are no nodes */
    const char *cluster;
    const PartitionView *partition;
    unsigned partition_position; /* in slurm.conf */
    size_t count;
    const NodeView **nodes;
};

struct grouping {
    const layout *columns;
    bool one_node_each;
    bool exact; /* nodes whose sizes differ are set apart too */
};

/* Takes groups of one node or none, and returns fewer, in the order of their first members. The caller frees the
 * array; the groups are in pool. */
GPtrArray *sinfo_group(const GPtrArray *singles, struct grouping how, arena *pool);

/* Likewise, but returns a group for each node, whose partitions are those that it came through. */
GPtrArray *sinfo_group_by_node(const GPtrArray *singles, arena *pool);
