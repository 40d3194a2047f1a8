/* Carries step streams between sites: a node connects to its own site's relay, that to the relay of the command's
 * site, and that to the command. The bytes are sealed with the step's key, which no relay has. */
#pragma once

#include <uv.h>

#include "common/auth/peers.h"
#include "common/conf/conf.h"

typedef struct relay relay;

relay *relay_open(uv_loop_t *loop, const struct conf *conf, const char *fedd_hosts, const peers *trusted, GError **err);

/* Cuts every stream. */
void relay_close(relay *passage);

/* The reply, in pool, to a RELAY_OPEN that came over that socket. passage is NULL at a site without a relay. */
Envelope *relay_grant(const relay *passage, arena *pool, const Envelope *request, const uv_tcp_t *socket);
