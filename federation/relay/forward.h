/* One relayed stream: a caller's connection, joined to the next hop that its ticket leads to. */
#pragma once

#include <uv.h>

#include "federation/relay/ticket.h"
#include "federation/route/router.h"

struct forwarder {
    const router *routes;   /* for its keys and peers */
    GQueue unauthenticated; /* those without a ticket yet, oldest first */
    GQueue joined;
};

void forwarder_accept(struct forwarder *forwarder, uv_stream_t *listener);
void forwarder_close_all(struct forwarder *forwarder);
