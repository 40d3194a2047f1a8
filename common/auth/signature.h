/* The signature on a message between sites. It covers the subject (so the sender and the recipient), the time and the
 * envelope (so the verb and the body), because a hub does not check what a site publishes. */
#pragma once

#include "common/auth/peers.h"

/* In the folder of logins. */
#define SIGNING_KEY_FILE "signing.key"

enum {
    SIGNATURE_LIFE_SECONDS = 300 /* either side of the receiver's clock */
};

struct signing_key {
    uint8_t public[PEER_KEY_BYTES];
    uint8_t secret[2 * PEER_KEY_BYTES];
};

bool signing_key_load(struct signing_key *key, const char *logins, GError **err);

/* The content behind its signature and time. The caller owns the result. */
GBytes *signature_add(const struct signing_key *key, const char *subject, int64_t now, ProtobufCBinaryData content);

/* Narrows *message to its content, if the peer signed it for this subject and lately. */
bool signature_remove(const struct peer *peer, const char *subject, int64_t now, ProtobufCBinaryData *message,
                      GError **err);
