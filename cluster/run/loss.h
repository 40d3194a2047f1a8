/* The nodes that a running job has lost and outlived, as with --no-kill. */
#pragma once

#include "cluster/job/job.h"

/* EACH_LOSS (loss, job): oldest first. The job has a run. */
#define EACH_LOSS(name, job) \
    for (Loss **name##_at = (job)->run->status.losses, *name = NULL; \
         name##_at && name##_at < (job)->run->status.losses + (job)->run->status.n_losses && (name = *name##_at); \
         name##_at++)

/* NULL if this run has not lost that node. */
Loss *loss_find(const struct job *job, const char *node);

/* What the job holds on a node, or NULL. component, unless NULL, gets the index of the component that holds it. */
const NodeShare *loss_find_share(const struct job *job, const char *node, uint32_t *component);

/* Takes a node other than its first from a job, and ends the steps that cannot do without it. Gives the record of that,
 * which may be an earlier one; or NULL if the job does not hold the node, or is ending. */
Loss *loss_suffer(struct core *core, struct job *job, const char *node);

/* "failed", "waiting", "replaced" or "dropped". */
const char *loss_state_name(const Loss *loss);

void loss_set_stage(struct core *core, struct job *job, Loss *loss, Loss__Stage stage);
