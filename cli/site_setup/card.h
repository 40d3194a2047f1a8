/* The two public files that administrators exchange to link sites. A card holds a site's name and public keys. An
 * invitation is a hub's answer to a card, and lets that site connect to the hub. */
#pragma once

#include "common/auth/peers.h"

struct invitation {
    const char *site;
    const char *hub_host;
    uint32_t hub_port;
    const char *hub_certificate; /* base64, as is the next */
    const char *site_certificate;
};

/* The texts are in pool. A peer's file is its card followed by what it is granted. */
const char *card_format(arena *pool, const struct peer *site);
const char *card_format_with_grants(arena *pool, const struct peer *site);
const char *invitation_format(arena *pool, const struct invitation *invitation);

/* The result is in pool. */
struct invitation *invitation_load(arena *pool, const char *path, GError **err);

/* A name or an address, with nothing in it that could break out of a URL or of a certificate's field. */
bool host_check(const char *host, GError **err);
