/* What has been used of each allocation, from the ledger. Every report of a balance comes from here.
 *
 * Use that a controller drew from an allocation belongs to that one. Other use, such as imported history, counts
 * against the allocations that cover it and whose Start and End enclose it: they are filled in their order, and the
 * last is overdrawn. An allocation without a Start takes none of it. */
#pragma once

#include "common/allocation/allocation.h"
#include "dbd/db/db.h"

/* Every allocation, with no regard to the query's accounts or to privacy, in pool. The cuts must rise. */
AllocationPage *allocation_balances(db *conn, arena *pool, const AllocationQuery *query, int64_t now, GError **err);

/* NULL if there is none. */
const AllocationView *allocation_view_named(const AllocationPage *page, const char *name);
