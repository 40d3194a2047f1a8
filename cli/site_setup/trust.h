/* Trusting another site. What is to change is first worked out and checked, so that it can be part of a larger step
 * that happens whole or not at all. */
#pragma once

#include "cli/site_setup/site.h"

/* What is to happen to a pinned key that did not sign the card's. */
enum replacement {
    REPLACE_NEVER,
    REPLACE_KEEPING_GRANTS,
    REPLACE_DROPPING_GRANTS,
};

/* The administrator's word. A grant that is NULL stays as it was. */
struct grants {
    const char *users;
    const char *min_uid;
    const char *rights;
    enum replacement replacement;
};

struct trust {
    struct peer peer;
    const struct peer *earlier; /* with the key that was pinned; NULL for a new peer */
    struct pin pin;
    bool replaces_key;
};

/* Changes nothing. Whatever grants the card itself has are ignored. Fails if it claims what another peer, or this site,
 * has. The result is in pool. */
struct trust *trust_prepare(arena *pool, const struct bus_site *site, const struct card *card,
                            const struct grants *grants, GError **err);
bool trust_save(arena *pool, const struct bus_site *site, const struct trust *trust, GError **err);

/* Succeeds if the peer is not trusted already. */
bool trust_remove(arena *pool, const struct bus_site *site, const char *peer, GError **err);

/* Whether it has a file for that peer. */
bool site_trusts(arena *pool, const struct bus_site *site, const char *peer);

/* A peer as it is trusted now, in the place of its card. In pool. */
struct card *trust_recall(arena *pool, const struct bus_site *site, const char *peer, GError **err);
