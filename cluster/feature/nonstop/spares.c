#include "cluster/feature/nonstop/spares.h"

#include "cluster/policy/reservation/calendar.h"
#include "cluster/run/health.h"

void spares_release(struct core *core, const struct node *node)
{
    bitmap_clear(core->machine->spare, node->index);
    health_review(core, node);
}

static bitmap *reserved_nodes(const struct core *core)
{
    bitmap *reserved = bitmap_new(core->machine->node_count);
    EACH_ITEM (const struct reservation, reservation, core->calendar->reservations)
        if (reservation_meets(reservation, core->now, core->now + 1))
            bitmap_or(reserved, reservation->nodes);
    return reserved;
}

/* Takes the nodes that jobs would be given last. */
static void refill(struct core *core, const struct partition *partition, uint32_t wanted, const bitmap *reserved)
{
    struct machine *machine = core->machine;
    g_autoptr(bitmap) held = bitmap_copy(partition->nodes);
    bitmap_and(held, machine->spare);
    size_t count = bitmap_count(held);
    if (count >= wanted)
        return;

    g_autoptr(bitmap) candidates = bitmap_copy(partition->nodes);
    bitmap_and(candidates, machine->usable);
    bitmap_and(candidates, machine->unfilled);
    bitmap_andnot(candidates, reserved);
    EACH_BIT (index, candidates)
        if (machine->nodes[index].jobs->len > 0)
            bitmap_clear(candidates, index);
    for (size_t index; count < wanted && (index = bitmap_last(candidates)) != BITMAP_END; count++) {
        bitmap_clear(candidates, index);
        bitmap_set(machine->spare, index);
        health_review(core, &machine->nodes[index]);
    }
}

void spares_refill(struct core *core)
{
    const struct spare_counts *wanted = &core->conf->nonstop.hot_spares;
    if (wanted->count == 0)
        return;
    g_autoptr(bitmap) reserved = reserved_nodes(core);
    EACH_BIT (index, core->machine->spare)
        if (bitmap_test(reserved, index))
            spares_release(core, &core->machine->nodes[index]);
    for (size_t i = 0; i < wanted->count; i++) {
        const struct partition *partition = machine_partition(core->machine, wanted->items[i].partition);
        if (partition)
            refill(core, partition, wanted->items[i].nodes, reserved);
    }
}
