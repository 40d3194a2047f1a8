/* The rows of the ledger. A segment replaces the one with its key, so storing one twice counts it once. */
#pragma once

#include "dbd/ledger/counters.h"

/* Stores Segments, no two of which have one key, and keeps the rollups and the counters (unless NULL) true to them.
 * The caller then writes the ledger state. The segments may be changed: values that are out of range are corrected. */
bool segments_store(db *conn, struct ledger_state *ledger, const GPtrArray *segments, counter_set *counters,
                    GError **err);

/* The Segments, in pool, that are open or end no earlier than the ledger's as_of time. The caller owns the array. */
GPtrArray *segments_unfinished(db *conn, arena *pool, const struct ledger_state *ledger, GError **err);
