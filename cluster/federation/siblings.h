/* A job that originates here and that other clusters may run: its record, and where it may run and waits. */
#pragma once

#include "cluster/federation/fed.h"
#include "cluster/job/job.h"

/* Gives the job its siblings. */
void siblings_begin(struct core *core, struct job *job, JobSpec *const *asked, bool runs_here);

/* For a task that leaves its array's remainder, which may have none. */
void siblings_copy(struct core *core, struct job *task, const struct job *remainder);

void siblings_free(struct core *core, struct job *job);

/* Replaces what one component asks of other clusters. job_changed must follow. */
void siblings_revise(struct core *core, struct job *job, size_t component, const JobSpec *asked);

/* Copies the claim, which may be NULL. */
void siblings_set_claim(struct core *core, struct job *job, const ClaimRecord *claim);

/* Why a pending job may not start on this cluster, or NULL. */
const char *siblings_obstacle(struct core *core, const struct job *job);

SiblingsRecord *siblings_save(const struct job *job, arena *pool);
bool siblings_restore(struct core *core, struct job *job, const SiblingsRecord *record, GError **err);

/* Whether the job asks for that cluster, and it takes new jobs. */
bool siblings_permit(const struct core *core, const struct job *job, const struct peer_cluster *peer);

/* Why that cluster has refused the job as it now is, or NULL. */
const char *siblings_refusal(const struct job *job, const struct peer_cluster *peer);

/* The id by which that cluster knows the job's lot; or else the job's own. */
uint32_t siblings_offered_as(const struct job *job, const struct peer_cluster *peer);

/* The pending reason of a job that only other clusters can run. */
const char *siblings_remote_reason(const struct core *core, const struct job *job);

/* The clusters that may run it, and those where it is queued, with commas. In pool. */
const char *siblings_viable(const struct core *core, const struct job *job, arena *pool);
const char *siblings_active(const struct core *core, const struct job *job, arena *pool);
