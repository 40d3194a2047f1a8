/* The machine as a part of the controller. */
#include "cluster/base/part.h"
#include "cluster/node/billing.h"
#include "cluster/node/timeline.h"

static void init(struct core *core)
{
    core->timeline = timeline_new(core->machine);
}

static void free_state(struct core *core)
{
    timeline_free(core->timeline);
}

/* This must wait for the partitions' stored edits. */
static void add_billing_capacity(struct core *core)
{
    struct machine *machine = core->machine;
    for (size_t i = 0; i < machine->node_count; i++)
        tres_add(machine->pool, &machine->resources, "billing", billing_of_node(core, &machine->nodes[i]));
}

const struct part machine_part = {
    .init = init,
    .free = free_state,
    .start = add_billing_capacity,
};
