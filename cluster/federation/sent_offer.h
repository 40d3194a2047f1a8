/* One lot's offer to one cluster, as the origin remembers it. */
#pragma once

#include "cluster/federation/lot.h"

struct sent_offer {
    struct window_entry seat; /* first, so that it can be cast to this */
    struct lot *lot;
    struct peer_cluster *peer;
    uint32_t id;    /* of the job that was last sent */
    uint32_t count; /* how many more claims the peer believes that it may make */

    char *refusal; /* why, if the peer's last word was that it cannot run them */
    int64_t refused_at;

    /* The link has data while the peer has yet to say whether it has room. */
    GList awaited_link;
    int64_t awaited_until_ms;
};

/* NULL if there is none, or no lot. */
struct sent_offer *sent_offer_find(const struct lot *lot, const struct peer_cluster *peer);

/* It begins outside the peer's window. */
struct sent_offer *sent_offer_new(struct lot *lot, struct peer_cluster *peer);
void sent_offer_free(struct core *core, struct sent_offer *sent_offer);

/* Frees it, and tells the peer. */
void sent_offer_withdraw(struct core *core, struct sent_offer *sent_offer);

/* The lot must not be empty. */
void sent_offer_send(struct core *core, struct sent_offer *sent_offer, uint32_t count);

/* Gives the peer a short time from now to answer. */
void sent_offer_await(struct core *core, struct sent_offer *sent_offer);
void sent_offer_stop_awaiting(struct core *core, struct sent_offer *sent_offer);

static inline bool sent_offer_is_awaited(const struct sent_offer *sent_offer)
{
    return sent_offer->awaited_link.data != NULL;
}

/* Whether the peer has it in its queue. The sent offer may be NULL. */
static inline bool sent_offer_is_out(const struct sent_offer *sent_offer)
{
    return sent_offer && window_is_offered(&sent_offer->peer->window, &sent_offer->seat);
}
