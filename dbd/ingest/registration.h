/* Registers a cluster in the database: when it is first heard of, and whenever it restarts or its settings change. */
#pragma once

#include "common/bus/address.h"
#include "dbd/ledger/state.h"

/* In the writer's transaction. Fills in the ledger state. ERR__DENIED if
 * the cluster belongs to another site. */
bool registration_store(db *conn, struct address controller, const ClusterBeacon *beacon, int64_t now,
                        struct ledger_state *ledger, GError **err);
