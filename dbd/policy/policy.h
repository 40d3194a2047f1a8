/* The policy as one cluster sees it. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/db/db.h"
#include "proto/policy.pb-c.h"

/* In pool. NULL, with err set, if there is no such cluster. Call it inside a transaction that sees one snapshot. */
Policy *policy_load(db *link, arena *pool, const char *cluster, GError **err);

/* Likewise, from a catalog with every kind of record, in its pool. */
Policy *policy_of_catalog(catalog *all, const char *cluster, GError **err);

/* The policies of all clusters, by name, ended by NULL. */
Policy **policy_load_all(db *link, arena *pool, GError **err);

/* The level that a stored value stands for. */
AdminLevel policy_admin_level(const char *value);
