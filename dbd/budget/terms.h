/* The catalog's budgets as messages. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "proto/budget.pb-c.h"

/* Each budget with its grant and credits, but no use, in the catalog's pool. */
BudgetPage *budget_terms(const catalog *all);
