/* A site's own certificate authority, and the one certificate that it issues, which the servers of its bus show. Their
 * files are in BusLogins, and each key's file holds its certificate too, so that the two change as one. */
#pragma once

#include "common/bus/logins.h"

/* Makes the folder, and whatever is missing. Renews the servers' certificate if it has expired, or is not for the hosts
 * of the bus. */
bool authority_init(arena *pool, const struct bus_site *site, GError **err);

/* Fails in a folder that lacks the authority's key, as another host's copy does. */
bool authority_check_key(arena *pool, const struct bus_site *site, GError **err);

/* The servers keep their key: nothing could recall the old certificate, so a new key takes a new authority. */
bool authority_renew_certificate(arena *pool, const struct bus_site *site, GError **err);

/* The first step makes the next authority, which daemons then trust as well. The second gives the servers a new key,
 * certified by that one, and withdraws the old. Either is safe to repeat if it was cut short. */
bool authority_begin_rotation(arena *pool, const struct bus_site *site, GError **err);
bool authority_finish_rotation(arena *pool, const struct bus_site *site, GError **err);
bool authority_is_rotating(arena *pool, const struct bus_site *site);
