#include "cluster/policy/meter.h"

#include <math.h>

/* The resource-seconds still to run fall in a straight line between changes. */
struct gauge {
    const char *resource;
    double held;
    double to_run_at_epoch;
    double to_run_slope;
};

static void meter_free(void *item)
{
    struct meter *meter = item;
    g_array_unref(meter->gauges);
    g_hash_table_unref(meter->nodes);
    policy_names_clear(&meter->names);
    g_free(meter);
}

GHashTable *meters_new(void)
{
    return g_hash_table_new_full(policy_names_hash, policy_names_equal, NULL, meter_free);
}

struct meter *meter_of(GHashTable *meters, struct policy_names names)
{
    struct meter *meter = g_hash_table_lookup(meters, &names);
    if (meter)
        return meter;
    meter = g_new0(struct meter, 1);
    meter->names = policy_names_copy(names);
    meter->gauges = g_array_new(false, false, sizeof(struct gauge));
    meter->nodes = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(meters, &meter->names, meter);
    return meter;
}

static struct gauge *find_gauge(const struct meter *meter, const char *resource)
{
    for (size_t i = 0; i < meter->gauges->len; i++)
        if (g_array_index(meter->gauges, struct gauge, i).resource == resource)
            return &g_array_index(meter->gauges, struct gauge, i);
    return NULL;
}

static void count_amount(struct meter *meter, const struct footprint *footprint, struct amount amount, int sign)
{
    if (!find_gauge(meter, amount.resource))
        g_array_append_vals(meter->gauges, &(struct gauge){amount.resource}, 1);
    struct gauge *gauge = find_gauge(meter, amount.resource);
    double charged = sign * amount.count * footprint->usage_factor;
    double slope = footprint->paused ? 0 : charged;

    gauge->held += sign * amount.count;
    gauge->to_run_at_epoch += charged * footprint->seconds_left + slope * (double)(footprint->since - meter->epoch);
    gauge->to_run_slope += slope;
}

static void count_node(struct meter *meter, char *node, int sign)
{
    int jobs = GPOINTER_TO_INT(g_hash_table_lookup(meter->nodes, node)) + sign;
    if (jobs > 0)
        g_hash_table_insert(meter->nodes, node, GINT_TO_POINTER(jobs));
    else
        g_hash_table_remove(meter->nodes, node);
}

void meter_count(struct meter *meter, const struct footprint *footprint, int sign)
{
    if (meter->running == 0) {
        g_array_set_size(meter->gauges, 0);
        meter->epoch = footprint->since;
    }
    meter->running += sign;
    for (size_t i = 0; i < footprint->amounts->len; i++)
        count_amount(meter, footprint, g_array_index(footprint->amounts, struct amount, i), sign);
    for (size_t i = 0; footprint->nodes && i < footprint->nodes->len; i++)
        count_node(meter, footprint->nodes->pdata[i], sign);
}

double meter_held(const struct meter *meter, const char *resource)
{
    if (g_str_equal(resource, "node"))
        return g_hash_table_size(meter->nodes);
    const struct gauge *gauge = find_gauge(meter, resource);
    return gauge ? gauge->held : 0;
}

double meter_minutes_to_run(const struct meter *meter, const char *resource, int64_t now)
{
    const struct gauge *gauge = meter->running > 0 ? find_gauge(meter, resource) : NULL;
    return gauge ? fmax(gauge->to_run_at_epoch - gauge->to_run_slope * (double)(now - meter->epoch), 0) / 60 : 0;
}

double meter_new_nodes(const struct meter *meter, const Placement *placement)
{
    double count = 0;
    for (size_t i = 0; i < placement->n_shares; i++)
        count += !g_hash_table_contains(meter->nodes, placement->shares[i]->node);
    return count;
}
