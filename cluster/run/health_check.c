#include "cluster/run/health_check.h"

#include "cluster/run/noded_session.h"
#include "proto/node.pb-c.h"

static bool checks_are_wanted(const struct core *core)
{
    return core->conf->health_check.program && core->conf->health_check.interval;
}

void health_check_order(struct core *core, const struct node *node)
{
    NodeCheck order = NODE_CHECK__INIT;
    order.node = node->conf->name;
    if (checks_are_wanted(core) && noded_is_responding(node->noded))
        batch_send(core->batch, node->noded->address, VERB__NODE_CHECK, &order);
}

static enum health_check_flag state_of(const struct machine *machine, const struct node *node)
{
    uint32_t busy = machine->usage[node->index].cpus;
    if (busy == 0)
        return node_is_drained(node) ? CHECK_DRAINED_IDLE : CHECK_IDLE;
    return busy < node->conf->cpus ? CHECK_MIXED : CHECK_ALLOCATED;
}

/* Intervals are counted from 1970, so that restarts do not put checks off. */
static bool is_due(const struct core *core, const struct node *node, int64_t last_tick)
{
    const struct health_check_conf *conf = &core->conf->health_check;
    int64_t interval = conf->interval;
    int64_t shift =
        conf->flags & CHECK_IN_TURN ? interval * (int64_t)node->index / (int64_t)core->machine->node_count : 0;
    unsigned states = conf->flags & CHECK_ANY_STATE ? conf->flags : CHECK_ANY_STATE;
    return (core->now - shift) / interval != (last_tick - shift) / interval && states & state_of(core->machine, node);
}

void health_checks_tick(struct core *core)
{
    const struct machine *machine = core->machine;
    for (size_t i = 0; checks_are_wanted(core) && i < machine->node_count; i++)
        if (is_due(core, &machine->nodes[i], machine->last_tick))
            health_check_order(core, &machine->nodes[i]);
}
