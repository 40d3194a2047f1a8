/* Queues here for other clusters' jobs, and claims one when there is room for it. See guest.h. */
#pragma once

#include "cluster/federation/guest.h"

request_handler handle_offers;
void received_offer_take_withdrawal(struct core *core, const char *sender, uint64_t lot);

/* At the end of the batch: tells origins which of their pressing offers have found no room. */
void received_offers_answer(struct core *core);

/* The offer that shows that job as its lot's first, or NULL. */
struct job *received_offer_find(const struct core *core, uint32_t id);

/* Why an offer cannot be claimed just now, or NULL. */
const char *received_offer_obstacle(struct core *core, const struct job *offer);

/* For the scheduler: makes a claimant from an offer; and once that has its nodes, claims the job. */
struct job *claimant_new(struct core *core, struct job *offer);
void claimant_claim(struct core *core, struct job *claimant);

void claimant_take_denial(struct core *core, const char *sender, const Claim *claim);

/* Notes that the claimant's claim has had its answer. Gives its offer, if that is still here. */
struct job *claimant_conclude(struct core *core, const struct job *claimant);

/* Gives a claimant's nodes back, frees it, and asks for a new offer. */
void claimant_lapse(struct core *core, struct job *claimant);

/* Drops the offers that policy_check_guest no longer passes. They are refused when they are repeated. */
void received_offers_check_guests(struct core *core);

/* Drops the claimants and the offers whose origins have said nothing more of them. */
void received_offers_expire(struct core *core);
void received_offers_expire_from(struct core *core, const struct peer_cluster *origin);
void claimants_release_all(struct core *core);

/* A grant has come, for a claimant that is NULL if it has lapsed. If the grant is large and late, the link is slow, and
 * its origin's claims wait longer: or the job would be claimed, sent and handed back for ever. */
void claimant_note_grant(struct core *core, const struct request *request, const struct job *claimant);
