/* Decayed usage, worked out from the ledger. Call these in the writer's transaction, or in one that sees a snapshot. */
#pragma once

#include "dbd/ledger/counters.h"

/* Steps forward through a cluster's history, decaying usage with the cluster's half-life. */
typedef struct usage_walk usage_walk;

/* Copies the ledger state. With a name, which it borrows, it counts that counter alone. */
usage_walk *usage_walk_new(const struct ledger_state *ledger, const char *only);
void usage_walk_free(usage_walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(usage_walk, usage_walk_free)

/* The use up to a time, now or past: an entry, whose rates are zero, for each association and QOS that has any. In
 * pool. A later time than the last call's costs only what lies between. */
UsageCounters *usage_walk_to(usage_walk *walk, db *conn, arena *pool, int64_t when, GError **err);

/* Counters that hold the whole ledger, with open segments still counting. The caller owns them. */
counter_set *usage_rebuild(db *conn, const struct ledger_state *ledger, GError **err);

/* A text, in pool, that changes when counters must be rebuilt: with a reset, an import, a half-life or the flag
 * NoDecay. */
const char *usage_basis(db *conn, arena *pool, const struct ledger_state *ledger, GError **err);
