/* The key that is pinned for another site, and how the pin follows that site's rotations: each key signs its successor.
 * Only the key ever moves this way, never what the site speaks for or is granted. */
#pragma once

#include "common/auth/signature.h"

/* After a site's name, in the folder of peers: where its pin has moved to since its card was trusted. */
#define PIN_SUFFIX ".pin"

enum {
    MAX_FORMER_KEYS = 16, /* so a peer catches up by itself on this many rotations */
    KEY_GRACE_SECONDS = 5 /* a retired key works this long, by when each daemon that had it has read the new one */
};

/* A key, and its signature on the one that came after it. */
struct succession {
    uint8_t key[PEER_KEY_BYTES];
    uint8_t signature[SIGNATURE_BYTES];
};

/* What a site says of its key, in a message or on a card. */
struct key_claim {
    const uint8_t *key;
    const struct succession *lineage; /* oldest first; the last one signed key */
    size_t count;
    bool is_rotating; /* some of its hosts may still have only the key before */
};

struct former_key {
    uint8_t key[PEER_KEY_BYTES];
    int64_t retired_at; /* 0 until its site has finished the rotation */
};

struct pin {
    uint8_t card_key[PEER_KEY_BYTES]; /* the one in the peer's file */
    uint8_t key[PEER_KEY_BYTES];
    struct former_key former[MAX_FORMER_KEYS]; /* oldest first */
    size_t count;
};

/* secret is a key as libsodium has it. */
struct succession succession_sign(const char *site, const uint8_t *secret, const uint8_t *successor);

/* Whether a key that was retired then still works, for something that is good for life seconds. */
bool key_works(int64_t retired_at, int life, int64_t now);

/* Whether the key is the pinned one, or a former one that still works for a message. */
bool pin_accepts(const struct pin *pin, const uint8_t *key, int64_t now);

/* Whether it is the pinned one or any that came before, working or not. */
bool pin_has_had(const struct pin *pin, const uint8_t *key);

/* Moves the pin to the claimed key, if the pinned one signed its way there, and notes the end of a rotation. The claim
 * must be known to come from the holder of its key. Returns whether the pin has changed. */
bool pin_follow(struct pin *pin, const char *site, const struct key_claim *claim, int64_t now);

/* A saved pin counts only while the peer's file has a key that it has had. */
bool pin_load(struct pin *pin, const char *logins, const struct peer *peer, GError **err);
bool pin_save(const struct pin *pin, const char *logins, const char *site, GError **err);

/* For people to compare, as "3f2a:91c0:...". In pool. */
const char *key_fingerprint(arena *pool, const uint8_t *key);
