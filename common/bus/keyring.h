/* The keys that a daemon uses between sites: its site's, each peer's pin, and the secrets that pairs of them share,
 * which are worked out once. Safe on any thread. */
#pragma once

#include "common/auth/site_keys.h"

enum {
    SHARED_KEY_BYTES = 32,
    KEY_ID_BYTES = 8,           /* the start of a public key, which is enough to pick it out */
    MESSAGE_LIFE_SECONDS = 300, /* so also how far the clocks of two sites may differ */
};

typedef struct keyring keyring;

/* It is empty until it is loaded. site is this one. */
keyring *keyring_new(const char *logins, const char *site);
void keyring_free(keyring *ring);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(keyring, keyring_free)

/* Reads the site's keys and those peers' pins. On failure nothing changes. */
bool keyring_load(keyring *ring, const peers *trusted, GError **err);

const char *keyring_site(const keyring *ring);

/* These give copies. The second fails if the site is not a peer. */
void keyring_own(keyring *ring, struct site_keys *keys);
bool keyring_pin(keyring *ring, const char *site, struct pin *pin, GError **err);

/* As pin_follow, and saves the pin if it changes. Returns whether the claimed key is then accepted. */
bool keyring_follow(keyring *ring, const char *site, const struct key_claim *claim, int64_t now);

/* What a key of this site's shares with a peer's, which must be a pinned one. False if this site has no key with that
 * id. One that was rotated away while this daemon ran is kept for the life of a message. */
bool keyring_shared(keyring *ring, const uint8_t *own_id, const uint8_t *theirs, int64_t now,
                    uint8_t shared[SHARED_KEY_BYTES]);
