/* The origin offers each lot to the other clusters that may run it, a few at a time: first to the one that last took
 * such a job, and to more with each that has no room. Those keep the offer in their queues, so a lot that nobody can
 * start is soon waiting everywhere, and until then there is always an answer on its way.
 *
 * Offers are not stored and promise nothing: they are repeated, and a stale one costs only a claim that is denied. */
#pragma once

#include "cluster/federation/siblings.h"

/* For job_reconsider. A job leaves its lot at once; the rest waits for offers_update, at the end of the batch. */
void offers_note_change(struct core *core, struct job *job);
void offers_update(struct core *core);
void offers_repeat(struct core *core);

/* When a peer's time to answer runs out, in milliseconds; INT64_MAX for never. */
int64_t offers_next_wake(const struct core *core);

/* Takes the job out of its lot, until its next change. */
void offers_forget(struct core *core, struct job *job);

/* From now on, each job is a lot by itself. */
void offers_keep_apart(struct core *core);

/* Drops every offer without a word, once there are no jobs. */
void offers_free(struct core *core);

/* The job to grant for the claim, or NULL to deny it. */
struct job *offer_take_claim(struct core *core, struct peer_cluster *peer, const Claim *claim);

void offer_take_waiting(struct core *core, const char *sender, uint64_t lot);
void offer_take_lapse(struct core *core, const char *sender, uint64_t lot);
void offer_take_refusal(struct core *core, const char *sender, const Refusal *refusal);
