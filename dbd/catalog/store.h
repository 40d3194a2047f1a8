/* Reads a catalog from the tables in sql/001_policy.sql, and writes its changes back. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/db/db.h"

/* The records of some kinds: clusters by name, and the others in the order that they were added. The caller owns the
 * result, whose strings are in pool. */
policy_catalog *store_load(db *conn, arena *pool, unsigned wanted, GError **err);

/* Adds, as if they were not deleted, the records of those kinds that were. Only for listings. */
bool store_load_deleted(db *conn, policy_catalog *catalog, unsigned wanted, GError **err);

/* If there are changes, stores them as the next version, with their audit trail, in the writer's transaction. */
bool store_save(db *conn, const policy_catalog *catalog, const char *actor, int64_t now, GError **err);
