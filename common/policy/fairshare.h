/* From shares and usage to each association's fairshare factor. docs/fairshare.md works through the formulas. */
#pragma once

#include <stdbool.h>

#include "common/policy/tree.h"
#include "proto/cluster.pb-c.h"

/* With Fair Tree, shares and effective usage are parts of the parent's; otherwise, of the whole machine. */
struct fairshare {
    double shares;
    double usage; /* as a part of root's */
    double effective_usage;
    double level;  /* Fair Tree alone: shares over effective usage, infinite for one that has used nothing */
    double factor; /* 0 to 1; Fair Tree gives one to users alone */
};

/* usage holds each node's raw usage, with that of all beneath it, by the node's index. So does the result, which the
 * caller frees. Of the settings, only those that choose and tune the algorithm are read. */
struct fairshare *fairshare_compute(const struct tree *tree, const double *usage, const ClusterSettings *settings);

/* For each node, the mean factor of the users at or beneath it, or -1 if there are none. The caller frees it. */
double *fairshare_mean_of_users(const struct tree *tree, const struct fairshare *shares);

/* Whether the cluster with this policy and these settings counts the use made on a cluster with that half-life. It
 * counts its own and its federation's, but counters that fade at different speeds cannot be added up. */
bool fairshare_counts_cluster(const Policy *policy, const ClusterSettings *settings, const char *cluster,
                              uint32_t half_life);
