/* A system in which each cluster is a site of its own, joined to the others through a hub. */
#pragma once

#include "cli/system/system.h"
#include "common/client/client.h"

/* Does what the administrators of the hub and of each site would, for the ports that the sites now have. A new peer's
 * users are mapped by name; grants that have been edited since are kept. */
bool sites_link(struct system *system, GError **err);

/* Learns the hub's port in an existing system. */
bool sites_load(struct system *system, GError **err);

/* Whether the fedd behind link hears the daemons of every site that trusts its own, and that it trusts. */
bool sites_are_linked(const struct system *system, client *link, GError **err);
