/* The machine on which a cluster's jobs are replayed. */
#pragma once

#include "common/client/client.h"
#include "common/conf/conf.h"
#include "proto/review.pb-c.h"

struct replay_machine {
    const char *path;
    const char *text;
    const char *description;
    bool is_stand_in; /* it has the cluster's CPUs, and nothing else of it */
};

/* That of the given slurm.conf, if there is one; else the local cluster's own; else a stand-in with the local cluster's
 * priority weights. In pool. */
bool machine_choose(const ClusterFigures *cluster, const char *given_path, const client *link, arena *pool,
                    struct replay_machine *machine, GError **err);

/* The machine's slurm.conf, in pool, as that of the named cluster and with this half-life. */
const char *machine_conf_text(const struct replay_machine *machine, const char *cluster, uint32_t half_life,
                              arena *pool);
