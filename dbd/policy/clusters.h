/* The clusters that dbd knows, each with the last beacon of its controller. */
#pragma once

#include "common/conf/dbd.h"
#include "dbd/db/db.h"
#include "proto/cluster.pb-c.h"

/* Stores a beacon, inside the caller's transaction. A cluster that is first heard of is added, with the root account,
 * user root and QOS normal, and so is any resource that it tracks. Either makes a new policy version. */
bool clusters_register(db *conn, const char *site, const ClusterBeacon *beacon, GError **err);

/* Every cluster, by name, in pool. One that has been heard from has its site and stored beacon. */
Directory *clusters_list(db *conn, arena *pool, GError **err);

/* What is private (enum private_flag) in one cluster's records, by its own setting or by slurmdbd.conf. Where the
 * former is unknown, everything is. */
uint32_t cluster_private_data(const struct dbd_conf *conf, const ClusterSettings *settings);

/* Likewise in what belongs to all clusters: whatever slurmdbd.conf or any of them makes private. */
uint32_t clusters_private_data(const struct dbd_conf *conf, const Directory *known);

/* Takes a cluster out of its federation if its state is still DRAIN+REMOVE. In the writer's transaction. */
bool clusters_finish_draining(db *conn, const char *name, GError **err);
