/* Reads the policy (associations, QOS, users and allocations) as the messages that controllers are sent. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/db/db.h"
#include "proto/allocation.pb-c.h"
#include "proto/envelope.pb-c.h"
#include "proto/policy.pb-c.h"

/* In pool. NULL, with err set, if there is no such cluster. Call it inside a transaction that sees one snapshot. */
Policy *policy_load(db *conn, arena *pool, const char *cluster, GError **err);

/* Likewise, from a catalog with every kind of record, in its pool. */
Policy *policy_of_catalog(policy_catalog *catalog, const char *cluster, GError **err);

/* The policies of all clusters, by name, ended by NULL. Only these have the map of people. */
Policy **policy_load_all(db *conn, arena *pool, GError **err);

/* The level that a stored value stands for. */
AdminLevel policy_admin_level(const char *value);

/* A user with nothing but the levels of a stored SiteAdminLevel, in pool. */
PolicyUser policy_site_levels(arena *pool, const char *value);

/* Each allocation with its grant and credits, but no use, in the catalog's pool. */
AllocationPage *policy_allocations(const policy_catalog *catalog);

/* The caller's name, admin level and coordinated accounts, in pool. The list holds the accounts beneath a coordinated
 * one as well, on any cluster. A site's administrator is an administrator; a stranger has no rights. */
PolicyUser *policy_load_caller(db *conn, arena *pool, const Caller *caller, GError **err);
