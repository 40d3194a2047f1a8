/* A site's card: its name, its public keys and what it claims to run. It is public, and signed with its own key, which
 * shows that it is whole but not whose it is. Those of 0.1.0 have neither a signature nor a last day. */
#pragma once

#include "cli/site_setup/record.h"
#include "common/auth/site_keys.h"

struct card {
    struct peer peer;         /* first, so that peer_settings fits a card too */
    const char *old_link_key; /* the one in use, while peer.link_key waits for its certificate */
    const char *last_day;
    const char *lineage; /* in hexadecimal, as is the next: the successions that lead to its key */
    const char *signature;
    const char *text; /* all of it, as it came */
};

/* Takes peer, less its key and grants, and old_link_key from the draft. The result is in pool, as are those below. */
struct card *card_make(arena *pool, const struct card *draft, const struct site_keys *keys);

/* Each in the list must be fit for a ClusterName. */
bool card_check_clusters(arena *pool, const char *clusters, GError **err);

/* For a card that has just come: refuses one that is malformed, altered or expired. */
struct card *card_accept(arena *pool, struct received file, GError **err);

/* For one that was saved here, however long ago. */
struct card *card_load(arena *pool, const char *path, GError **err);

/* What a signed card says of its key. */
struct key_claim card_key_claim(arena *pool, const struct card *card);
