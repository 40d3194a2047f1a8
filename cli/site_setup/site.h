/* A site's own keys and its card. They are files in the BusLogins folder, which the daemons watch. */
#pragma once

#include "cli/site_setup/card.h"
#include "common/bus/logins.h"

#define LINK_KEY_FILE "link.key"
#define NEXT_LINK_KEY_FILE "link-next.key" /* it waits for the hub's certificate */

/* Paths, in pool. */
const char *site_file(arena *pool, const struct bus_site *site, const char *name);
const char *site_card_path(arena *pool, const struct bus_site *site);

bool site_has_file(arena *pool, const struct bus_site *site, const char *name);

/* Succeeds if there is none. */
bool file_remove(const char *path, GError **err);

/* Replaces a file, all at once, with one that everyone may read. */
bool file_write_public(const char *path, const char *text, GError **err);

/* Changes nothing. Refuses claims that a peer has, and another host's copy of the folder. */
bool site_check_init(arena *pool, const struct bus_site *site, const struct peer *claims, GError **err);

/* Makes whichever logins and keys are missing, and writes nats.conf and the card, with the clusters, dbd and relay of
 * claims. It makes that check first. The result is in pool. */
struct card *site_init(arena *pool, const struct bus_site *site, const struct peer *claims, GError **err);

/* Writes the card again, with the keys as they are now and a new last day. */
struct card *site_renew_card(arena *pool, const struct bus_site *site, GError **err);

/* The public half of one of the two link keys, in base64, in pool. */
const char *site_read_link_key(arena *pool, const struct bus_site *site, const char *name, GError **err);

/* Of the key that signs and seals. After the first step peers take both the old and the new. */
bool site_begin_key_rotation(arena *pool, const struct bus_site *site, GError **err);
bool site_finish_key_rotation(arena *pool, const struct bus_site *site, GError **err);
bool site_key_is_rotating(arena *pool, const struct bus_site *site);
