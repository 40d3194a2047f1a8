/* Sums of the ledger over whole days and longer spans. They are a cache: no answer depends on them. */
#pragma once

#include "dbd/db/db.h"

/* Drops every cluster's sums from a time on, in the writer's transaction. They are made again in the background. */
bool rollup_discard_all(db *link, int64_t from, GError **err);
