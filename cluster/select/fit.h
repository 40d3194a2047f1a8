/* What one node can take of a job. */
#pragma once

#include "cluster/node/timeline.h"
#include "cluster/select/shape.h"

/* A shape that looks for room, in one partition, as things are or as a plan has them. */
struct search {
    const struct machine *machine;
    const struct shape *shape;
    const struct partition *partition;
    const struct lookahead *lookahead; /* NULL for an empty machine */
    const bitmap *candidates;          /* NULL for all */
    uint32_t uid;
    bool fewest_nodes;     /* of a range of node counts, take the least rather than all that are free */
    bool idle_cpus_only;   /* although it may share CPUs */
    uint32_t max_switches; /* of leaves that it may span; 0 for any number */

    /* If it is set, the cheapest nodes are chosen. */
    uint64_t (*cost)(const struct search *search, const struct node *node);
};

/* The part of a job that falls on one node. */
struct load {
    uint32_t tasks;
    uint64_t spread; /* of the GRES that is counted for the whole job */
};

/* The most, up to wanted, that the node has room for; no tasks if it has no room even for least. */
struct load fit_capacity(const struct search *search, const struct node *node, struct load least, struct load wanted);

/* For a load that fits. The share has no CPU or device ids yet. */
NodeShare *fit_share(const struct search *search, const struct node *node, struct load load, arena *pool);

/* Whether a share that fit_share has made still fits. */
bool fit_has_room_for(const struct search *search, const struct node *node, const NodeShare *share);

/* What the node has for jobs, or less under the partition's MaxMemPerNode or MaxMemPerCPU. */
uint64_t fit_most_memory(const struct search *search, const struct node_conf *node);

/* How many jobs may hold each of its CPUs. */
uint32_t fit_sharing_ways(const struct search *search);
bool fit_takes_whole_nodes(const struct search *search);
bool fit_shares_with_own_user_only(const struct search *search);
