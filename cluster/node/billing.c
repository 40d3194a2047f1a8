#include "cluster/node/billing.h"

#include "cluster/node/resources.h"

struct weights billing_weights(const struct core *core, const char *text)
{
    const struct machine *machine = core->machine;
    if (!text)
        return (struct weights){0};
    struct weights *known = g_hash_table_lookup(machine->weights, text);
    if (!known) {
        known = ARENA_NEW(machine->pool, struct weights, 1);
        weights_parse(machine->pool, text, known, NULL); /* checked when it was set */
        g_hash_table_insert(machine->weights, arena_strdup(machine->pool, text), known);
    }
    return *known;
}

double billing_of(const struct core *core, const struct partition *partition, Tres *const *resources, size_t count)
{
    return weights_bill(billing_weights(core, partition ? partition->conf->billing_weights : NULL),
                        (struct tres_list){count, (Tres **)resources}, core->conf->priority.flags & PRIORITY_MAX_TRES);
}

uint64_t billing_of_node(const struct core *core, const struct node *node)
{
    g_autoptr(arena) pool = arena_new();
    struct tres_list all = {0};
    double billing = 0;

    resources_add_node(pool, &all, node->conf);
    EACH_ITEM (const struct partition, partition, core->machine->partitions)
        if (bitmap_test(partition->nodes, node->index))
            billing = MAX(billing, billing_of(core, partition, all.items, all.count));
    return (uint64_t)billing;
}
