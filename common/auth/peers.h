/* The other sites that this one trusts, and how far: one file for each, in the folder "peers" of BusLogins. */
#pragma once

#include "common/auth/caller.h"
#include "common/conf/setting.h"

#define PEERS_FOLDER "peers"

enum {
    PEER_KEY_BYTES = 32
};

struct peer {
    const char *site;
    uint8_t key[PEER_KEY_BYTES]; /* Ed25519 */
    const char *clusters;        /* a comma list: those that it may speak for */
    bool runs_dbd;
    const char *relay_host; /* NULL if it has no relay */
    uint32_t relay_port;
    const char *link_key; /* the public key of its link to the hub, in base64 */

    /* The above is from the peer's card. This is what it is granted here. */
    const char *users; /* a comma list of NAME, THEIRS:OURS, or "same" for everyone else by name */
    uint32_t min_uid;
    bool has_rights; /* its people keep their AdminLevel */
};

extern const struct setting peer_settings[];

/* The keys of what is granted, which a card does not have. */
#define PEER_GRANTS "Users,MinUid,AccountingRights"

/* For one whose settings have been applied. Fails, calling its file name, if it lacks any that it needs. */
bool peer_complete(struct peer *peer, arena *pool, const char *name, GError **err);

/* Reads one peer's file. The result is in pool. */
struct peer *peer_load(arena *pool, const char *path, GError **err);

/* The local Caller for a user of that site, in pool; ERR__DENIED if there is none. May block: see caller.h. */
Caller *peer_map_user(const struct peer *peer, caller_cache *cache, arena *pool, const char *user, GError **err);

/* Likewise for dbd, which runs nothing and so needs no account. Without one the user is LOGIN@SITE, and the uid only
 * keeps the caller's stored replies apart from others'. */
Caller *peer_any_user(const struct peer *peer, caller_cache *cache, arena *pool, const char *user);

/* Never changes once loaded, so any thread may ask it. */
typedef struct peers peers;

/* The caller owns a reference to the result. A new set is empty, as is that of a folder that does not exist. */
peers *peers_new(void);
peers *peers_load(const char *logins, GError **err);
peers *peers_ref(peers *trusted);
void peers_unref(peers *trusted);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(peers, peers_unref)

/* Of struct peer. */
const GPtrArray *peers_all(const peers *trusted);

/* NULL if there is no such peer. A cluster or a dbd that no peer has is this site's own. */
const struct peer *peers_named(const peers *trusted, const char *site);
const struct peer *peers_with_cluster(const peers *trusted, const char *cluster);
const struct peer *peers_with_dbd(const peers *trusted);

/* These fail if that site, or any other peer, has one of the newcomer's clusters, or has dbd too. */
bool peer_leaves_room_for(const struct peer *site, const struct peer *newcomer, GError **err);
bool peers_have_room_for(const peers *trusted, const struct peer *newcomer, GError **err);
