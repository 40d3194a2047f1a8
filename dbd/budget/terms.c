#include "dbd/budget/terms.h"

#include "common/budget/budget.h"
#include "common/text/list.h"
#include "dbd/catalog/value.h"

static BudgetView *view_of(arena *pool, const struct record *record)
{
    const char *const *values = record->values;
    BudgetView *view = PB_NEW(pool, budget_view);
    Budget *budget = view->budget = PB_NEW(pool, budget);

    view->granted = value_hours(values[ATTR_HOURS]);
    budget->id = (uint64_t)record->id;
    budget->name = values[ATTR_BUDGET];
    budget->account = values[ATTR_ACCOUNT];
    budget->total = budget_amount(view->granted);
    budget->created = (int64_t)value_number(values[ATTR_CREATED]);
    if (values[ATTR_OPENS])
        PB_SET(budget, start_time, (int64_t)value_number(values[ATTR_OPENS]));
    if (values[ATTR_CLOSES])
        PB_SET(budget, end_time, (int64_t)value_number(values[ATTR_CLOSES]));
    budget->clusters = list_split_in(pool, values[ATTR_BUDGET_CLUSTERS], &budget->n_clusters);
    budget->qos = list_split_in(pool, values[ATTR_BUDGET_QOS], &budget->n_qos);
    budget->pool = values[ATTR_POOL];
    budget->exhausted_qos = values[ATTR_EXHAUSTED];
    return view;
}

static void add_credit(arena *pool, BudgetView *view, const char *const *values)
{
    Credit *credit = PB_NEW(pool, credit);

    credit->time = (int64_t)value_number(values[ATTR_CREATED]);
    credit->hours = value_hours(values[ATTR_HOURS]);
    credit->kind = values[ATTR_CREDIT_KIND];
    credit->reason = values[ATTR_CREDIT_REASON];
    PB_ADD(pool, view, credits, credit);
    view->credited += credit->hours;
    view->budget->total = budget_amount(view->granted + view->credited);
}

static int compare_views(const void *left, const void *right)
{
    return budget_compare(&(*(BudgetView *const *)left)->budget, &(*(BudgetView *const *)right)->budget);
}

BudgetPage *budget_terms(const catalog *all)
{
    BudgetPage *page = PB_NEW(all->pool, budget_page);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    EACH_RECORD (record, all->records[KIND_BUDGET]) {
        BudgetView *view = view_of(all->pool, record);

        g_hash_table_insert(by_name, (char *)view->budget->name, view);
        PB_ADD(all->pool, page, budgets, view);
    }
    EACH_RECORD (record, all->records[KIND_CREDIT])
        add_credit(all->pool, g_hash_table_lookup(by_name, record->values[ATTR_BUDGET]), record->values);
    if (page->n_budgets > 1)
        qsort(page->budgets, page->n_budgets, sizeof(BudgetView *), compare_views);
    return page;
}
