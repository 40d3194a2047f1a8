/* Collects the figures of this site's controllers, through the router, as sdiag would. */
#pragma once

#include "federation/route/router.h"
#include "proto/cluster.pb-c.h"
#include "proto/diagnosis.pb-c.h"

struct cluster_status {
    const ClusterEntry *cluster;
    bool is_up;
    const Diagnosis *diagnosis; /* NULL if the cluster is at another site, or did not answer */
};

struct snapshot {
    const Directory *directory;      /* NULL if fedd has yet to reach the bus */
    struct cluster_status *clusters; /* those that have a controller */
    size_t count;
};

struct collector;

/* done is called once, within a few seconds, from the loop and never before this returns. The collector and its
 * snapshot are freed after that. */
struct collector *collector_start(uv_loop_t *loop, router *routes,
                                  void (*done)(void *context, const struct snapshot *snapshot), void *context);

/* Instead of letting it finish. */
void collector_cancel(struct collector *collector);
