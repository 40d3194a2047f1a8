/* What the controller in charge knows of the other one that slurm.conf may name. */
#pragma once

#include <stdbool.h>

#include "cluster/base/request.h"
#include "common/base/pb.h"
#include "proto/cluster.pb-c.h"

bool backup_handle_standby(struct core *core, struct request *request, GError **err);
bool backup_handle_takeover(struct core *core, struct request *request, GError **err);

/* For a beacon that bears this cluster's name. */
void backup_hear_beacon(struct core *core, const ClusterBeacon *beacon);

/* Moves a guessed epoch past one that a node has heard from a store that was lost. */
void backup_hear_node(struct core *core, uint64_t epoch);

void backup_describe(const struct core *core, ClusterBeacon *beacon, arena *pool);
