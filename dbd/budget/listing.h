/* Budgets as a person may see them. Under PrivateData=usage or accounts, on any cluster, a budget is shown only to
 * those who can spend it, to its account's coordinators, and to reviewers and better. */
#pragma once

#include "dbd/serve/request.h"
#include "proto/budget.pb-c.h"

/* The survey, without what the query does not ask for or the caller may not see. */
BudgetPage *budgets_visible(struct request *request, const BudgetQuery *query, GError **err);

bool budgets_handle_list(struct request *request, GError **err);
