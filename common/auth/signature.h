/* The signature on a message between sites. It covers the subject (so the sender and the recipient), the time and the
 * content, because a hub does not check what a site publishes. */
#pragma once

#include "common/auth/peers.h"

enum {
    SIGNATURE_BYTES = 64,
    SIGNED_PREFIX_BYTES = SIGNATURE_BYTES + sizeof(int64_t), /* the signature and the time */
};

struct signing_key {
    uint8_t public[PEER_KEY_BYTES];
    uint8_t secret[2 * PEER_KEY_BYTES];
};

/* The content behind its signature and time. The caller owns the result. */
GBytes *signature_add(const struct signing_key *key, const char *subject, int64_t now, ProtobufCBinaryData content);

/* Narrows *message to its content, if it was signed with that public key for this subject, at most life seconds
 * before or after now. */
bool signature_remove(const uint8_t *public_key, const char *subject, int64_t now, int life,
                      ProtobufCBinaryData *message, GError **err);
