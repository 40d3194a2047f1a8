/* A ticket lets the nodes of one site reach one port of a command's host at another. The command's site signs it, so
 * neither relay keeps any state, and neither connects anywhere that it has not been told to by a key that it trusts.
 * It crosses the network unencrypted, so the host and port are sealed, for the command's site alone. One that was
 * issued before a rotation lives out its day, since its job may still be waiting. */
#pragma once

#include "common/bus/keyring.h"
#include "proto/relay.pb-c.h"

enum {
    TICKET_LIFE_SECONDS = 24 * 3600
};

struct ticket_authority {
    keyring *keys;
    const peers *trusted;
};

/* For the nodes of cluster. The result is in pool. */
RelayGrant *ticket_issue(const struct ticket_authority *authority, arena *pool, const char *cluster,
                         const Destination *command, int64_t now, GError **err);

/* The next hop, in pool. At the nodes' site that is the other relay, and *pass_on is set: it wants the ticket too. */
Destination *ticket_follow(const struct ticket_authority *authority, arena *pool, ProtobufCBinaryData packed,
                           int64_t now, bool *pass_on, GError **err);
