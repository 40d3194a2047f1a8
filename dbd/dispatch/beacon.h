/* dbd's beacon: its heartbeat, which also lists the clusters that it knows. */
#pragma once

#include "dbd/server/request.h"
#include "proto/cluster.pb-c.h"

/* In pool. */
DbdBeacon *beacon_load(db *conn, arena *pool, GError **err);

bool beacon_handle_ping(struct request *request, GError **err);

/* The time that beacons state, and by which mutations expire. */
int64_t beacon_clock_ms(void);
