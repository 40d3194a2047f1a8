/* A message between sites: sealed for its recipients, then signed. The hub sees its size, the sender's public keys, and
 * for whom it is. */
#pragma once

#include "common/bus/keyring.h"

/* For one peer. The caller owns the result. */
GBytes *sealed_for_one(keyring *ring, const char *site, const char *subject, int64_t now, ProtobufCBinaryData content);

/* For every peer. It also tells of the site's rotations, however long ago, so that a peer that was away catches up. */
GBytes *sealed_for_all(keyring *ring, const peers *recipients, const char *subject, int64_t now,
                       ProtobufCBinaryData content);

/* Replaces *message with its content, in pool, if that site signed it lately for this subject, and sealed it for this
 * one. The sender's pin follows what it tells of rotations, even if it cannot be opened. */
bool sealed_open(keyring *ring, arena *pool, const char *site, const char *subject, int64_t now,
                 ProtobufCBinaryData *message, GError **err);
