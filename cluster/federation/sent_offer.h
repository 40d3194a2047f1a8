/* One lot's offer to one cluster, as the origin remembers it. */
#pragma once

#include "cluster/federation/lot.h"

struct tender {
    struct window_entry seat; /* first, so that a seat is its tender */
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
struct tender *tender_find(const struct lot *lot, const struct peer_cluster *peer);

/* It begins outside the peer's window. */
struct tender *tender_new(struct lot *lot, struct peer_cluster *peer);
void tender_free(struct core *core, struct tender *tender);

/* Frees it, and tells the peer. */
void tender_withdraw(struct core *core, struct tender *tender);

/* The lot must not be empty. */
void tender_send(struct core *core, struct tender *tender, uint32_t count);

/* Gives the peer a short time from now to answer. */
void tender_await(struct core *core, struct tender *tender);
void tender_stop_awaiting(struct core *core, struct tender *tender);

static inline bool tender_is_awaited(const struct tender *tender)
{
    return tender->awaited_link.data != NULL;
}

/* Whether the peer has it in its queue. The tender may be NULL. */
static inline bool tender_is_out(const struct tender *tender)
{
    return tender && window_is_offered(&tender->peer->window, &tender->seat);
}
