#include "cluster/node/health.h"

#include "cluster/node/agent.h"
#include "cluster/node/resources.h"
#include "cluster/policy/policy.h"
#include "cluster/run/fault.h"
#include "cluster/sched/sched.h"

void health_review(struct core *core, const struct node *node)
{
    bool usable = agent_is_responding(node->agent) && !node->record.down && !node->record.drain;
    if (usable == bitmap_test(core->machine->usable, node->index))
        return;
    (usable ? bitmap_set : bitmap_clear)(core->machine->usable, node->index);
    sched_poke(core);
}

static void account_outage(struct core *core, struct node *node)
{
    NodeRecord *record = &node->record;
    bool out = record->down || record->drain;
    if (!out && !record->has_outage_start)
        return;
    if (!record->has_outage_start)
        PB_SET(record, outage_start, core->now);

    Outage outage = OUTAGE__INIT;
    outage.node = record->name;
    outage.start_time = record->outage_start;
    outage.state = record->outage_state = out ? (record->down ? "DOWN" : "DRAIN") : record->outage_state;
    outage.reason = record->reason;
    outage.user = record->reason_user;
    struct tres_list resources = {0};
    resources_add_node(core->batch->pool, &resources, node->conf);
    tres_set(core->batch->pool, &resources, "billing", policy_node_billing(core, node));
    TRES_STORE(&outage, resources, resources);
    if (!out) {
        PB_SET(&outage, end_time, core->now);
        record->reason = record->reason_user = record->outage_state = NULL;
        record->has_outage_start = record->has_reason_time = false;
    }
    Change change = CHANGE__INIT;
    change.outage = &outage;
    batch_record(core->batch, &change);
}

static void changed(struct core *core, struct node *node)
{
    account_outage(core, node);
    batch_put(core->batch, RECORD_NODE, batch_name_key(node->record.name), &node->record);
    health_review(core, node);
}

void health_set_reason(struct core *core, struct node *node, const char *reason, const char *user)
{
    node->record.reason = g_intern_string(reason);
    node->record.reason_user = g_intern_string(user);
    PB_SET(&node->record, reason_time, core->now);
    changed(core, node);
}

void health_set_down(struct core *core, struct node *node, const char *reason, const char *user)
{
    PB_SET(&node->record, down, true);
    PB_SET(&node->record, silent, false);
    health_set_reason(core, node, reason, user);
    fault_lose_node(core, node);
}

void health_set_drain(struct core *core, struct node *node, const char *reason, const char *user)
{
    PB_SET(&node->record, drain, true);
    health_set_reason(core, node, reason, user);
}

void health_undrain(struct core *core, struct node *node)
{
    PB_SET(&node->record, drain, false);
    changed(core, node);
}

void health_resume(struct core *core, struct node *node)
{
    PB_SET(&node->record, down, false);
    PB_SET(&node->record, silent, false);
    health_undrain(core, node);
}

void health_note_silence(struct core *core, struct node *node)
{
    if (node->record.down)
        return;
    PB_SET(&node->record, down, true);
    PB_SET(&node->record, silent, true);
    if (node->record.drain)
        changed(core, node);
    else
        health_set_reason(core, node, "Not responding", core->conf->slurm_user);
    fault_lose_node(core, node);
}

void health_note_hello(struct core *core, struct node *node, uint64_t spool)
{
    NodeRecord *record = &node->record;
    if (!record->has_spool || record->spool != spool) {
        PB_SET(record, spool, spool);
        changed(core, node);
        fault_lose_node(core, node);
    }
    if (record->silent && core->conf->return_to_service > 0) {
        record->down = record->silent = false;
        changed(core, node);
    }
    health_review(core, node);
}

bool health_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value, GError **err)
{
    const NodeRecord *record = pb_unpack(core->machine->pool, &node_record__descriptor, value, err);
    if (!record)
        return false;
    struct node *node = machine_node(core->machine, record->name);
    if (node)
        node->record = *record;
    return true;
}

void health_start(struct core *core)
{
    for (struct node *node = core->machine->nodes; node < core->machine->nodes + core->machine->node_count; node++) {
        if (node->conf->state == NODE_CONF_UNKNOWN || node->record.has_down || node->record.has_drain)
            continue;
        const char *reason = node->conf->reason ? node->conf->reason : "State in slurm.conf";
        (node->conf->state == NODE_CONF_DRAIN ? health_set_drain : health_set_down)(core, node, reason,
                                                                                    core->conf->slurm_user);
    }
}
