/* The recorded jobs of a cluster, as jobs to submit again. */
#pragma once

#include "common/client/client.h"
#include "common/conf/conf.h"
#include "proto/review.pb-c.h"
#include "proto/simulation.pb-c.h"

struct past_jobs {
    Simulation plan; /* without a cluster */
    double *rates;   /* each job's billing for a second */
};

/* The place that they are to be replayed in. */
struct replay_target {
    const struct conf *conf;
    const Policy *policy;
    bool has_only_cpus;
};

/* The runs that became eligible in the period and then started, in pool. Each is submitted at that moment, without
 * whatever had held it back until then. */
struct past_jobs *past_jobs_fetch(client *link, const ReviewSummary *period, struct replay_target target, arena *pool,
                                  GError **err);
