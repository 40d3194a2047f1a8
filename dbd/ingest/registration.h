/* Taking note of a cluster, when it is first heard of and whenever it restarts or its settings change. */
#pragma once

#include "common/bus/address.h"
#include "dbd/ledger/state.h"

/* In the writer's transaction. Fills in the book. ERR__DENIED if
 * the cluster belongs to another site. */
bool enrol_cluster(db *link, struct address controller, const ClusterBeacon *beacon, int64_t now, struct book *book,
                   GError **err);
