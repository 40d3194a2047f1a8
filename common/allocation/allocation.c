#include "common/allocation/allocation.h"

#include <math.h>

#include "common/base/each.h"
#include "common/base/pb.h"

#define PER_SECOND 1000.0
#define PER_HOUR (3600 * PER_SECOND)

/* So that a rate such as 0.1, which has no exact binary form, is not rounded up for it. */
#define TOLERANCE 1e-3

struct allocation_index {
    GHashTable *by_id;
    GHashTable *by_account; /* of GPtrArray */
};

static int64_t bounded(double amount)
{
    return (int64_t)CLAMP(amount, -(double)ALLOCATION_UNBOUNDED, (double)ALLOCATION_UNBOUNDED);
}

int64_t allocation_amount(double hours)
{
    return bounded(round(hours * PER_HOUR));
}

double allocation_hours(int64_t amount)
{
    return (double)amount / PER_HOUR;
}

int64_t allocation_cost(double rate, int64_t seconds)
{
    return bounded(ceil(rate * PER_SECOND * (double)seconds - TOLERANCE));
}

int64_t allocation_seconds(double rate, int64_t amount)
{
    if (rate <= 0)
        return ALLOCATION_UNBOUNDED;
    return amount > 0 ? bounded(floor(((double)amount + TOLERANCE) / (rate * PER_SECOND))) : 0;
}

double allocation_balance(const AllocationView *view)
{
    return view->granted + view->credited - view->used;
}

double allocation_free_hours(const AllocationView *view)
{
    return allocation_balance(view) - view->reserved;
}

bool allocation_has_opened(const Allocation *allocation, int64_t when)
{
    return when >= allocation->start_time;
}

bool allocation_is_open(const Allocation *allocation, int64_t when)
{
    return allocation_has_opened(allocation, when) && when < PB_GET(allocation, end_time, INT64_MAX);
}

static bool allows(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_strcmp0(names[i], name) == 0)
            return true;
    return count == 0;
}

bool allocation_applies_on(const Allocation *allocation, const char *cluster)
{
    return allows(allocation->clusters, allocation->n_clusters, cluster);
}

int allocation_compare(const void *left, const void *right)
{
    const Allocation *one = *(const Allocation *const *)left;
    const Allocation *other = *(const Allocation *const *)right;
    const int64_t end = PB_GET(one, end_time, INT64_MAX);
    const int64_t other_end = PB_GET(other, end_time, INT64_MAX);

    if (end != other_end)
        return end < other_end ? -1 : 1;
    if (one->created != other->created)
        return one->created < other->created ? -1 : 1;
    return g_strcmp0(one->name, other->name);
}

allocation_index *allocation_index_new(Allocation *const *allocations, size_t count)
{
    allocation_index *index = g_new(allocation_index, 1);

    index->by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    index->by_account = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < count; i++) {
        g_hash_table_insert(index->by_id, &allocations[i]->id, allocations[i]);
        if (!g_hash_table_contains(index->by_account, allocations[i]->account))
            g_hash_table_insert(index->by_account, (char *)allocations[i]->account, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(index->by_account, allocations[i]->account), allocations[i]);
    }
    return index;
}

void allocation_index_free(allocation_index *index)
{
    g_hash_table_unref(index->by_id);
    g_hash_table_unref(index->by_account);
    g_free(index);
}

const Allocation *allocation_find(const allocation_index *index, uint64_t id)
{
    return g_hash_table_lookup(index->by_id, &id);
}

GPtrArray *allocations_covering(const allocation_index *index, struct allocation_use use)
{
    GPtrArray *covering = g_ptr_array_new();
    bool has_fallen = false;

    for (size_t i = 0; i < use.depth; i++) {
        const GPtrArray *own = g_hash_table_lookup(index->by_account, use.account_path[i]);

        for (size_t j = 0; own && j < own->len; j++) {
            Allocation *allocation = own->pdata[j];

            if (!allocation_applies_on(allocation, use.cluster))
                continue;
            has_fallen |= use.qos && g_strcmp0(allocation->exhausted_qos, use.qos) == 0;
            if (allows(allocation->qos, allocation->n_qos, use.qos))
                g_ptr_array_add(covering, allocation);
        }
    }
    for (size_t i = covering->len; has_fallen && i-- > 0;)
        if (((const Allocation *)covering->pdata[i])->n_qos == 0)
            g_ptr_array_remove_index_fast(covering, i);
    g_ptr_array_sort(covering, allocation_compare);
    return covering;
}
