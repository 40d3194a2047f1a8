/* Decayed usage, worked out from the ledger. Call these in the writer's transaction, or in one that sees a snapshot. */
#pragma once

#include "dbd/ledger/tally.h"

/* A cluster's use up to a time, now or past, under its present half-life: an entry, whose rates are zero, for each
 * association and QOS that has any. In pool. */
UsageCounters *usage_at(db *link, arena *pool, const char *cluster, int64_t when, GError **err);

/* Likewise, under the half-life that a book states. */
UsageCounters *usage_in_book(db *link, arena *pool, const struct book *book, int64_t when, GError **err);

/* Counters that hold the whole ledger, with open segments still counting. The caller owns them. */
tally *usage_rebuild(db *link, const struct book *book, GError **err);

/* A text, in pool, that changes when counters must be rebuilt: with a reset, an import, a half-life or the flag
 * NoDecay. */
const char *usage_basis(db *link, arena *pool, const struct book *book, GError **err);
