/* A hub's answer to a card, which lets that site connect. It is public. */
#pragma once

#include "cli/site_setup/card.h"

struct invitation {
    const char *site;
    const char *last_day;
    const char *card; /* base64, as are the certificates: that of the site that runs the hub, or NULL */
    const char *hub_host;
    uint32_t hub_port;
    const char *hub_certificate;
    const char *site_certificate;
};

/* The results are in pool. */
const char *invitation_format(arena *pool, const struct invitation *invitation);

/* Refuses one that is malformed or expired. */
struct invitation *invitation_accept(arena *pool, struct received file, GError **err);

void invitation_enclose_card(struct invitation *invitation, arena *pool, const struct card *card);

/* As card_accept, for the enclosed one. */
struct card *invitation_accept_card(arena *pool, const struct invitation *invitation, GError **err);

/* A name or an address, with nothing in it that could break out of a URL or of a certificate's field. */
bool host_check(const char *host, GError **err);
