/* One replay of a cluster's jobs, and how each association fared in it. */
#pragma once

#include "cli/replay/past_jobs.h"
#include "common/policy/tree.h"

typedef struct replay {
    const Scenario *scenario;
    const struct past_jobs *past;
    struct tree *tree;
    const Fates *fates;
    double *fairshare; /* by the index of a node: its users' mean factor over the period, or -1 */
} replay;

/* Runs the jobs through the controller's core. Samples of fairshare are taken at the review's cuts. The caller owns
 * the result, which borrows the arguments. */
replay *replay_run(const Scenario *scenario, const struct past_jobs *past, struct conf_source conf,
                   const Review *review, arena *pool, GError **err);
void replay_free(replay *done);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(replay, replay_free)

/* The association that a job was charged to, or NULL. */
const struct tree_node *replay_association(const replay *done, size_t job);
