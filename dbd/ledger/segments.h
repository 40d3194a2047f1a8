/* The rows of the ledger. A segment replaces the one with its key, so storing one twice counts it once. */
#pragma once

#include "dbd/ledger/counters.h"

/* Stores Segments, no two of which have one key, and keeps the rollups and the counters (unless NULL) true to them.
 * The caller then writes the book. The segments may be changed: what cannot be true of one is put right. */
bool segments_store(db *link, struct book *book, const GPtrArray *segments, tally *counters, GError **err);

/* The Segments, in pool, that are open or end no earlier than the cluster's last word. The caller owns the array. */
GPtrArray *segments_unfinished(db *link, arena *pool, const struct book *book, GError **err);

/* Widens a window to hold all of a cluster's segments, of which an open one ends now. */
bool segments_widen(db *link, const char *cluster, int64_t now, struct window *extent, GError **err);
