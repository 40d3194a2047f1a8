/* A cluster's size, and how its time divides into allocated, down, planned and idle, for sreport cluster utilization.
 */
#pragma once

#include "dbd/ledger/sums.h"
#include "proto/history.pb-c.h"

/* Sets the count and reported of the resource that is named. */
bool capacity_measure(db *conn, const struct ledger_state *ledger, struct window window, ResourceTime *resource,
                      GError **err);

/* Sets its allocated, down, planned and overcommitted. */
bool capacity_divide(db *conn, const struct ledger_state *ledger, struct window window, ResourceTime *resource,
                     GError **err);
