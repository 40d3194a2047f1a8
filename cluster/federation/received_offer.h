/* Queues here for other clusters' jobs, and claims one when there is room for it. See guest.h. */
#pragma once

#include "cluster/federation/guest.h"

request_handler bid_handle_offers;
void bid_take_withdrawal(struct core *core, const char *sender, uint64_t lot);

/* At the end of the batch: tells origins which of their pressing offers have found no room. */
void bids_answer(struct core *core);

/* The offer that shows that job as its lot's first, or NULL. */
struct job *bid_find_offer(const struct core *core, uint32_t id);

/* Why an offer cannot be claimed just now, or NULL. */
const char *bid_obstacle(struct core *core, const struct job *offer);

/* For the scheduler: makes a reservation from an offer; and once that has its nodes, claims the job. */
struct job *bid_reserve(struct core *core, struct job *offer);
void bid_claim(struct core *core, struct job *reservation);

void bid_take_denial(struct core *core, const char *sender, const Claim *claim);

/* Notes that the reservation's claim has had its answer. Gives its offer, if that is still here. */
struct job *bid_conclude(struct core *core, const struct job *reservation);

/* Gives a reservation's nodes back, frees it, and asks for a new offer. */
void bid_lapse(struct core *core, struct job *reservation);

/* Drops the reservations and the offers whose origins have said nothing more of them. */
void bids_expire(struct core *core);
void bids_expire_offers(struct core *core, const struct peer_cluster *origin);
void bids_release_all(struct core *core);
