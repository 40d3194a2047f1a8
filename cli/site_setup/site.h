/* Setting a site up to work with others: its keys, its link to a hub, and which sites it trusts. All of it is files in
 * the BusLogins folder, which the daemons read when they start. */
#pragma once

#include "cli/site_setup/card.h"
#include "common/bus/logins.h"

/* Makes whichever logins and keys are missing, and writes nats.conf. Fills in the keys of card, and saves it. */
bool site_init(arena *pool, const struct bus_site *site, struct peer *card, GError **err);
const char *site_card_path(arena *pool, const struct bus_site *site);

/* Makes the site's nats-server a leaf node of the hub. */
bool site_join(arena *pool, const struct bus_site *site, const struct invitation *invitation, GError **err);

/* Gives a card the grants that its site has here now or, for a new peer, none: whatever the card itself says. */
void site_load_grants(arena *pool, const struct bus_site *site, struct peer *card);

/* Saves a peer's file, unless it claims what another peer, or this site, has. */
bool site_trust(arena *pool, const struct bus_site *site, const struct peer *peer, GError **err);
