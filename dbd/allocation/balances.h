/* What has been used of each allocation, from the ledger. Every report of a balance comes from here.
 *
 * Use that a controller drew from an allocation belongs to that one, if its cluster was ever leased some, and otherwise
 * to none. That is judged here and not as records arrive, so it does not matter whether a slice is heard of before its
 * use or after. Other use, such as imported history, counts against the allocations that cover it, whose account has
 * been on its cluster, and whose Start and End enclose it: they are filled in their order, and the last is overdrawn.
 * An allocation without a Start takes none of it. */
#pragma once

#include "common/allocation/allocation.h"
#include "dbd/db/db.h"

struct charge;

/* Chooses the use that a query's spending lists. */
struct spending_filter {
    bool (*lists)(const void *context, const char *cluster, const struct charge *charge);
    const void *context;
};

/* Every allocation, with no regard to the query's accounts or to privacy, in pool. The cuts must rise. */
AllocationPage *allocation_survey(db *conn, arena *pool, const AllocationQuery *query, struct spending_filter filter,
                                  int64_t now, GError **err);

/* Likewise, without periods or spending. */
AllocationPage *allocation_balances(db *conn, arena *pool, int64_t now, GError **err);

/* NULL if there is none. */
const AllocationView *allocation_view_named(const AllocationPage *page, const char *name);
