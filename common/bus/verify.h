/* Decides whether to believe a message that has come off the bus, and which site an address belongs to. */
#pragma once

#include "common/bus/bus.h"
#include "common/bus/keyring.h"
#include "common/bus/refusals.h"

struct verifier {
    struct address self;
    peers *trusted;
    caller_cache *callers;
    keyring *keys;
    refusals *refused;
};

struct arrival {
    const char *subject;
    ProtobufCBinaryData data; /* NULL in a bounce */
    bool at_border;
    int64_t now;
};

/* The peer where a daemon is; NULL for this site. */
const struct peer *verifier_find_peer(const struct verifier *verifier, struct address address);

/* Fills in a message that has only its pool. On failure the envelope is set if the sender is genuine, and so may be
 * told why; err is left unset if the message is merely meant for others. */
bool verify_envelope(const struct verifier *verifier, struct arrival arrival, struct message *message, GError **err);

/* The rest, once that has passed: the caller and the body. It may block while it looks a name up. */
bool verify_content(const struct verifier *verifier, struct message *message, GError **err);

/* That name: the local one of a person at another site. NULL if there is none. */
const char *verifier_name_to_look_up(const struct verifier *verifier, const struct message *message);
