/* How reserved time was used, for sreport reservation utilization. */
#pragma once

#include "dbd/ledger/sums.h"
#include "dbd/server/request.h"
#include "proto/history.pb-c.h"

/* Adds a row to the page for each time that a reservation held its nodes; of those that are named, if any are. */
bool reservations_list(struct request *request, const ClusterEntry *cluster, const struct ledger_state *ledger,
                       struct window window, UsagePage *page, GError **err);

/* Counts idle reserved time as allocated, or if it was for maintenance, as planned down. After capacity_divide. */
bool reservations_divide(db *conn, const struct ledger_state *ledger, struct window window, ResourceTime *resource,
                         GError **err);
