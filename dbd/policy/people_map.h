/* The map of people, which dbd copies from its site's peers into the database, and so into each cluster's policy. */
#pragma once

#include "common/auth/peers.h"
#include "dbd/db/db.h"
#include "proto/policy.pb-c.h"

/* In pool. *map is NULL if the site has never had a peer. */
bool people_map_load(db *conn, arena *pool, PeopleMap **map, GError **err);

/* Stores the map that the peers now give, as a new version of the policy, unless it is there already. */
bool people_map_update(db *conn, const char *site, const peers *trusted, bool *changed, GError **err);
