#include "common/budget/budget.h"

#include <math.h>

#include "common/base/each.h"
#include "common/base/pb.h"

#define PER_SECOND 1000.0
#define PER_HOUR (3600 * PER_SECOND)

/* So that a rate such as 0.1, which has no exact binary form, is not rounded up for it. */
#define TOLERANCE 1e-3

struct budget_index {
    GHashTable *by_id;
    GHashTable *by_account; /* of GPtrArray */
};

static int64_t bounded(double amount)
{
    return (int64_t)CLAMP(amount, -(double)BUDGET_UNBOUNDED, (double)BUDGET_UNBOUNDED);
}

int64_t budget_amount(double hours)
{
    return bounded(round(hours * PER_HOUR));
}

double budget_hours(int64_t amount)
{
    return (double)amount / PER_HOUR;
}

int64_t budget_cost(double rate, int64_t seconds)
{
    return bounded(ceil(rate * PER_SECOND * (double)seconds - TOLERANCE));
}

int64_t budget_seconds(double rate, int64_t amount)
{
    if (rate <= 0)
        return BUDGET_UNBOUNDED;
    return amount > 0 ? bounded(floor(((double)amount + TOLERANCE) / (rate * PER_SECOND))) : 0;
}

double budget_balance(const BudgetView *view)
{
    return view->granted + view->credited - view->used;
}

double budget_free_hours(const BudgetView *view)
{
    return budget_balance(view) - view->reserved;
}

bool budget_has_opened(const Budget *budget, int64_t when)
{
    return when >= budget->start_time;
}

bool budget_is_open(const Budget *budget, int64_t when)
{
    return budget_has_opened(budget, when) && when < PB_GET(budget, end_time, INT64_MAX);
}

static bool allows(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_strcmp0(names[i], name) == 0)
            return true;
    return count == 0;
}

bool budget_applies_on(const Budget *budget, const char *cluster)
{
    return allows(budget->clusters, budget->n_clusters, cluster);
}

int budget_compare(const void *left, const void *right)
{
    const Budget *one = *(const Budget *const *)left;
    const Budget *other = *(const Budget *const *)right;
    const int64_t end = PB_GET(one, end_time, INT64_MAX);
    const int64_t other_end = PB_GET(other, end_time, INT64_MAX);

    if (end != other_end)
        return end < other_end ? -1 : 1;
    if (one->created != other->created)
        return one->created < other->created ? -1 : 1;
    return g_strcmp0(one->name, other->name);
}

budget_index *budget_index_new(Budget *const *budgets, size_t count)
{
    budget_index *index = g_new(budget_index, 1);

    index->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    index->by_account = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < count; i++) {
        g_hash_table_insert(index->by_id, &budgets[i]->id, budgets[i]);
        if (!g_hash_table_contains(index->by_account, budgets[i]->account))
            g_hash_table_insert(index->by_account, (char *)budgets[i]->account, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(index->by_account, budgets[i]->account), budgets[i]);
    }
    return index;
}

void budget_index_free(budget_index *index)
{
    g_hash_table_unref(index->by_id);
    g_hash_table_unref(index->by_account);
    g_free(index);
}

const Budget *budget_find(const budget_index *index, uint64_t id)
{
    return g_hash_table_lookup(index->by_id, &id);
}

GPtrArray *budgets_covering(const budget_index *index, struct budget_use use)
{
    GPtrArray *covering = g_ptr_array_new();
    bool has_fallen = false;

    for (size_t i = 0; i < use.depth; i++) {
        const GPtrArray *own = g_hash_table_lookup(index->by_account, use.account_path[i]);

        for (size_t j = 0; own && j < own->len; j++) {
            Budget *budget = own->pdata[j];

            if (!budget_applies_on(budget, use.cluster))
                continue;
            has_fallen |= use.qos && g_strcmp0(budget->exhausted_qos, use.qos) == 0;
            if (allows(budget->qos, budget->n_qos, use.qos))
                g_ptr_array_add(covering, budget);
        }
    }
    for (size_t i = covering->len; has_fallen && i-- > 0;)
        if (((const Budget *)covering->pdata[i])->n_qos == 0)
            g_ptr_array_remove_index_fast(covering, i);
    g_ptr_array_sort(covering, budget_compare);
    return covering;
}
