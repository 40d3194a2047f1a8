/* Amounts of a node, and their arithmetic. */
#pragma once

#include <stdbool.h>

#include "proto/store.pb-c.h"

#define MAX_NODE_GRES 6

struct node;

/* What jobs hold of one node, or of one licence. */
struct usage {
    uint32_t cpus;        /* more than the node has, if jobs share CPUs or take turns on them */
    uint32_t shared_cpus; /* those of them that are held by jobs which share */
    uint32_t jobs;
    uint32_t uid;    /* of the first of them */
    bool mixed;      /* another user's has joined it */
    uint16_t guards; /* jobs that share only with their own user */
    uint32_t licenses;
    uint64_t memory;
    uint64_t gres[MAX_NODE_GRES]; /* in the order of the node's own list */
};

enum direction {
    GIVE_BACK = -1,
    TAKE = 1,
};

struct usage usage_of_share(const struct node *node, const Placement *placement, const NodeShare *share, uint32_t uid);

/* What a suspended job keeps. */
struct usage usage_without_cpus(struct usage amount);

void usage_count(struct usage *total, const struct usage *amount, enum direction sign);

/* Makes each of peak's amounts at least level's. */
void usage_raise(struct usage *peak, const struct usage *level);

/* Where the node lists that kind of GRES; -1 if slurm.conf has changed and it no longer does. */
int usage_gres_slot(const struct node *node, const GresShare *share);
