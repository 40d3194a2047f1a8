/* A site's own key, and what is left of those before it. They share one file, so a rotation is whole or not at all,
 * also where the file is copied. */
#pragma once

#include "common/auth/pin.h"

/* In the folder of logins. */
#define SIGNING_KEY_FILE "signing.key"

enum {
    TICKET_KEY_BYTES = 32
};

struct site_keys {
    struct signing_key present;
    struct signing_key previous; /* only while a rotation has begun */

    /* Of each former key, oldest first. Its secret is gone, but for what opens the relay's tickets. */
    struct succession lineage[MAX_FORMER_KEYS];
    uint8_t ticket_keys[MAX_FORMER_KEYS][TICKET_KEY_BYTES];
    int64_t retired_at[MAX_FORMER_KEYS]; /* 0 until the rotation is finished */
    size_t count;
};

bool site_keys_load(struct site_keys *keys, const char *logins, GError **err);
bool site_keys_save(const struct site_keys *keys, const char *logins, GError **err);

/* The first step makes a new key, which the present one signs, and the second retires the old. Each does nothing out of
 * its turn. */
void site_keys_begin_rotation(struct site_keys *keys, const char *site);
void site_keys_finish_rotation(struct site_keys *keys, int64_t now);
bool site_keys_are_rotating(const struct site_keys *keys);

/* The public keys, as a peer that has caught up has them. */
struct pin site_keys_as_pin(const struct site_keys *keys);

/* The secret with which the holder of a key seals tickets for itself. */
void ticket_key_derive(uint8_t ticket_key[TICKET_KEY_BYTES], const struct signing_key *key);
