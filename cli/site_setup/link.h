/* A site's link to a hub. A hub is local to a site if that site's administrator runs it, in a folder on the same host:
 * each of the two folders then names the other, and one command does the work of both. */
#pragma once

#include "cli/site_setup/invitation.h"
#include "cli/site_setup/site.h"

/* Changes nothing. Fails unless the invitation is for this site's link key, or its next one, and would work. */
bool link_check(arena *pool, const struct bus_site *site, const struct invitation *invitation, GError **err);

/* Makes the site's nats-server a leaf node of the hub, with an invitation that has been checked. *has_new_key tells
 * whether the next link key has thereby come into use. */
bool link_join(arena *pool, const struct bus_site *site, const struct invitation *invitation, bool *has_new_key,
               GError **err);

/* Admits the site to the hub in that folder, joins it, and makes it local. */
bool link_join_local(arena *pool, const struct bus_site *site, const char *hub, GError **err);

/* Undoes either, but for what is the hub's. The link's key stays. */
bool link_remove(arena *pool, const struct bus_site *site, GError **err);

/* The folder of the site's local hub, in pool; NULL if it has none. */
const char *link_local_hub(arena *pool, const struct bus_site *site);

/* The other way round: hands a new invitation to its site, if that is local. */
bool link_renew_local(arena *pool, const char *hub, const struct invitation *invitation, bool *is_local, GError **err);

/* The first step makes the next key. With a local hub that comes into use at once, and the second step withdraws the
 * old one. With any other, the card and an invitation have to change hands, which link_awaits then says; else it is
 * NULL. */
bool link_begin_rotation(arena *pool, const struct bus_site *site, GError **err);
bool link_finish_rotation(arena *pool, const struct bus_site *site, GError **err);
bool link_is_rotating(arena *pool, const struct bus_site *site);
const char *link_awaits(arena *pool, const struct bus_site *site);
