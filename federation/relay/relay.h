/* Carries step streams between sites: a node connects to its own site's relay, that to the relay of the command's
 * site, and that to the command. The bytes are sealed with the step's key, which no relay has. */
#pragma once

#include <uv.h>

#include "federation/route/router.h"

struct relay;

struct relay *relay_open(uv_loop_t *loop, const struct conf *conf, const char *fedd_hosts, const router *routes,
                         GError **err);

/* Cuts every stream. */
void relay_close(struct relay *relay);

/* The reply, in pool, to a RELAY_OPEN that came over that socket. relay is NULL at a site without a relay. */
Envelope *relay_grant(const struct relay *relay, arena *pool, const Envelope *request, const uv_tcp_t *socket);
