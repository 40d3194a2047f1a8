/* Sums of the ledger over whole days and longer spans, like Slurm's rollups. They are a cache: no answer depends on
 * them. A cluster's rollups hold all of its use before its watermark (rolled_until). A record that arrives late, about
 * an earlier time, moves the watermark back. */
#pragma once

#include "dbd/ledger/sums.h"

/* These two change the sums and the ledger state, which the caller then writes. */
void rollup_discard(db *conn, struct ledger_state *ledger, int64_t from);

/* Works for a moment on the rollups, and then on the days (days.h). *is_done says whether nothing is left. */
bool rollup_advance(db *conn, struct ledger_state *ledger, bool *is_done, GError **err);

/* Whether the rollups hold all the days that are over. */
bool rollup_is_current(const struct ledger_state *ledger);

/* Drops every cluster's sums from a time on, in the writer's transaction. They are made again in the background. */
bool rollup_discard_all(db *conn, int64_t from, GError **err);
