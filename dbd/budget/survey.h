/* What has been used of each budget, from the ledger. Every report of a balance comes from here.
 *
 * Use that a controller drew from a budget belongs to that one. Other use, such as imported history, counts against the
 * budgets that cover it and whose Start and End enclose it: they are filled in their order, and the last is overdrawn.
 * A budget without a Start takes none of it. */
#pragma once

#include "common/budget/budget.h"
#include "dbd/db/db.h"

/* Every budget, with no regard to the query's accounts or to privacy, in pool. The cuts must rise. */
BudgetPage *budget_survey(db *link, arena *pool, const BudgetQuery *query, int64_t now, GError **err);

/* NULL if there is none. */
const BudgetView *budget_view_named(const BudgetPage *page, const char *name);
