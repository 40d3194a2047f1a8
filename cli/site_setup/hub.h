/* A hub: a nats-server that sites dial over TLS. It is its own certificate authority, and knows a site by the
 * certificate that it issued. Its folder holds its key and certificate, the admitted sites' cards and nats.conf. */
#pragma once

#include "cli/site_setup/card.h"

struct hub {
    const char *host;   /* as sites reach it */
    const char *listen; /* the address that it binds */
    uint32_t port;
};

/* Keeps the key, and the sites, of an earlier hub in the folder. */
bool hub_init(arena *pool, const char *folder, const struct hub *hub, GError **err);

/* The result is in pool. A site that is admitted again with a new key loses the use of its old one. */
struct invitation *hub_admit(arena *pool, const char *folder, const struct peer *card, GError **err);
bool hub_expel(arena *pool, const char *folder, const char *site, GError **err);

/* The result is in pool. */
struct hub *hub_load(arena *pool, const char *folder, GError **err);
