/* Where one of this cluster's jobs may run, and where it waits. */
#pragma once

#include "cluster/federation/roam.h"

/* Whether the job asks for that cluster, and it takes new jobs. */
bool siblings_permit(const struct core *core, const struct job *job, const struct peer_cluster *peer);

/* Why that cluster has refused the job as it now is, or NULL. */
const char *siblings_refusal(const struct job *job, const struct peer_cluster *peer);

/* The id by which that cluster knows the job's lot; or else the job's own. */
uint32_t siblings_offered_as(const struct job *job, const struct peer_cluster *peer);

/* The pending reason of a job that only other clusters can run. */
const char *siblings_prospect(const struct core *core, const struct job *job);

/* The clusters that may run it, and those where it is queued, with commas. In pool. */
const char *siblings_viable(const struct core *core, const struct job *job, arena *pool);
const char *siblings_active(const struct core *core, const struct job *job, arena *pool);
