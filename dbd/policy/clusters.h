/* The clusters that dbd knows, and what their controllers last said of themselves. */
#pragma once

#include "common/base/pb.h"
#include "proto/cluster.pb-c.h"

struct db;

/* Stores a beacon, inside the caller's transaction. A cluster that is first heard of is added, with the root account,
 * user root and QOS normal, and so is any resource that it tracks. Either makes a new policy version. */
bool clusters_register(struct db *db, const char *site, const ClusterBeacon *beacon, GError **err);

/* Every cluster, by name, in pool. One that has been heard from has its site and stored beacon. */
Directory *clusters_list(struct db *db, arena *pool, GError **err);
