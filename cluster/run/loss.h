/* The nodes that a running job has lost, and the time that it has earned by them. */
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

void loss_drop(struct core *core, struct job *job, Loss *loss);
void loss_want_replacement(struct core *core, struct job *job, Loss *loss);
void loss_note_replacement(struct core *core, struct job *job, Loss *loss, const char *node);

/* The minutes by which the job may still extend its time limit. */
uint32_t loss_earned_minutes(const struct core *core, const struct job *job);

/* Does so, by no more than that. Fails as allocation_affords_limit does. */
bool loss_extend_limit(struct core *core, struct job *job, uint32_t minutes, GError **err);
