/* The origin offers each job that is ready, and has not started here, to the other clusters that may run it. Offers
 * are not stored and promise nothing: they are repeated, and a stale one costs only a claim that is denied. */
#pragma once

#include "cluster/fed/roam.h"

/* For job_reconsider: the job's offers are brought up to date at the end of the batch. */
void offers_note_change(struct core *core, struct job *job);
void offers_update(struct core *core);
void offers_repeat(struct core *core);

/* Drops the job's offers without a word. */
void offers_forget(struct core *core, struct job *job);

/* How many claims the job could be granted to that cluster now. */
uint32_t offer_available(struct core *core, const struct job *job, const struct peer_cluster *peer);

/* Keeps track of how many more claims the peer thinks that it may make. */
void offer_note_claim(struct core *core, struct job *job, const struct peer_cluster *peer, bool granted);

void offer_take_refusal(struct core *core, const char *sender, const OfferRef *refusal);

/* The pending reason of a job that only other clusters can run. */
const char *offers_prospect(struct core *core, const struct job *job);

/* The clusters that may run it, and those where it is queued, with commas. In pool. */
const char *offers_viable_clusters(const struct core *core, const struct job *job, arena *pool);
const char *offers_active_clusters(const struct core *core, const struct job *job, arena *pool);

/* Why that cluster has refused the job as it now is, or NULL. */
const char *offer_refusal(const struct job *job, const struct peer_cluster *peer);
