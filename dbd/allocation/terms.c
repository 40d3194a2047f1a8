#include "dbd/allocation/terms.h"

#include "common/allocation/allocation.h"
#include "common/text/list.h"
#include "dbd/catalog/value.h"

static AllocationView *view_of(arena *pool, const struct record *record)
{
    const char *const *values = record->values;
    AllocationView *view = PB_NEW(pool, allocation_view);
    Allocation *allocation = view->allocation = PB_NEW(pool, allocation);

    view->granted = value_hours(values[ATTR_HOURS]);
    allocation->id = (uint64_t)record->id;
    allocation->name = values[ATTR_ALLOCATION];
    allocation->account = values[ATTR_ACCOUNT];
    allocation->total = allocation_amount(view->granted);
    allocation->created = (int64_t)value_number(values[ATTR_CREATED]);
    if (values[ATTR_OPENS])
        PB_SET(allocation, start_time, (int64_t)value_number(values[ATTR_OPENS]));
    if (values[ATTR_CLOSES])
        PB_SET(allocation, end_time, (int64_t)value_number(values[ATTR_CLOSES]));
    allocation->clusters = list_split_in(pool, values[ATTR_ALLOCATION_CLUSTERS], &allocation->n_clusters);
    allocation->qos = list_split_in(pool, values[ATTR_ALLOCATION_QOS], &allocation->n_qos);
    allocation->pool = values[ATTR_POOL];
    allocation->exhausted_qos = values[ATTR_EXHAUSTED];
    return view;
}

static void add_credit(arena *pool, AllocationView *view, const char *const *values)
{
    Credit *credit = PB_NEW(pool, credit);

    credit->time = (int64_t)value_number(values[ATTR_CREATED]);
    credit->hours = value_hours(values[ATTR_HOURS]);
    credit->kind = values[ATTR_CREDIT_KIND];
    credit->reason = values[ATTR_CREDIT_REASON];
    PB_ADD(pool, view, credits, credit);
    view->credited += credit->hours;
    view->allocation->total = allocation_amount(view->granted + view->credited);
}

static int compare_views(const void *left, const void *right)
{
    return allocation_compare(&(*(AllocationView *const *)left)->allocation,
                              &(*(AllocationView *const *)right)->allocation);
}

AllocationPage *allocation_terms(const catalog *all)
{
    AllocationPage *page = PB_NEW(all->pool, allocation_page);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);

    EACH_RECORD (record, all->records[KIND_ALLOCATION]) {
        AllocationView *view = view_of(all->pool, record);

        g_hash_table_insert(by_name, (char *)view->allocation->name, view);
        PB_ADD(all->pool, page, allocations, view);
    }
    EACH_RECORD (record, all->records[KIND_CREDIT])
        add_credit(all->pool, g_hash_table_lookup(by_name, record->values[ATTR_ALLOCATION]), record->values);
    if (page->n_allocations > 1)
        qsort(page->allocations, page->n_allocations, sizeof(AllocationView *), compare_views);
    return page;
}
