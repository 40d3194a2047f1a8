/* Budgets, which users know as allocations: their unit, and which of them pay for what. The controllers and dbd both
 * ask here, so they agree. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "proto/budget.pb-c.h"

/* Amounts are whole thousandths of a billing second, so that slices add up exactly. No budget comes near this one,
 * and a few of it can be added up. */
#define BUDGET_UNBOUNDED (INT64_C(1) << 58)

int64_t budget_amount(double hours);
double budget_hours(int64_t amount);

/* What some seconds cost at a rate in billing units, rounded up; and how many whole seconds an amount buys. */
int64_t budget_cost(double rate, int64_t seconds);
int64_t budget_seconds(double rate, int64_t amount);

/* The hours that are not used; and those that are not reserved either. */
double budget_balance(const BudgetView *view);
double budget_free_hours(const BudgetView *view);

bool budget_has_opened(const Budget *budget, int64_t when);
bool budget_is_open(const Budget *budget, int64_t when);
bool budget_applies_on(const Budget *budget, const char *cluster);

/* Orders pointers to budgets as they are used: the one that expires first, and then the oldest. */
int budget_compare(const void *left, const void *right);

/* Budgets by account. It borrows them. */
typedef struct budget_index budget_index;
budget_index *budget_index_new(Budget *const *budgets, size_t count);
void budget_index_free(budget_index *index);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(budget_index, budget_index_free)

/* NULL if there is none. */
const Budget *budget_find(const budget_index *index, uint64_t id);

struct budget_use {
    const char *cluster;
    const char *const *account_path;
    size_t depth;
    const char *qos;
};

/* The budgets that pay for such use, whatever their dates, in the order in which they are used. The QOS that one of
 * them lets jobs fall to is paid for only by those that name it. The caller frees the array. */
GPtrArray *budgets_covering(const budget_index *index, struct budget_use use);
