#include "cluster/run/health.h"
#include "cluster/base/outbox.h"

#include <inttypes.h>

#include "cluster/base/part.h"
#include "cluster/job/events.h"
#include "cluster/node/billing.h"
#include "cluster/node/resources.h"
#include "cluster/policy/identity.h"
#include "cluster/run/fault.h"
#include "cluster/run/health_check.h"
#include "cluster/run/noded_session.h"
#include "common/text/list.h"

void health_review(struct core *core, const struct node *node)
{
    bool healthy =
        noded_is_responding(node->noded) && !node->record.down && !node_is_drained(node) && !node->has_other_conf;
    if (!healthy)
        bitmap_clear(core->machine->spare, node->index);
    bool usable = healthy && !bitmap_test(core->machine->spare, node->index);
    if (usable == bitmap_test(core->machine->usable, node->index))
        return;
    (usable ? bitmap_set : bitmap_clear)(core->machine->usable, node->index);
    core->machine->usable_changes++;
    core_need_pass(core);
}

/* news is 0 if there is no event to tell of. */
static void report_outage(struct core *core, const NodeRecord *record, bool is_over, EventKind news)
{
    Outage outage = OUTAGE__INIT;
    outage.node = record->name;
    outage.start_time = record->outage_start;
    outage.state = record->outage_state;
    outage.reason = record->reason ? record->reason : record->conf_fault;
    outage.user = record->reason ? record->reason_user : core->conf->slurm_user;
    TRES_STORE(&outage, resources, TRES_LIST(record, outage_resources));
    if (is_over)
        PB_SET(&outage, end_time, core->now);
    Change change = CHANGE__INIT;
    change.outage = &outage;
    if (news)
        events_add(core, &change, news);
    outbox_add(core, &change);
}

static void account_outage(struct core *core, struct node *node)
{
    NodeRecord *record = &node->record;
    bool out = record->down || node_is_drained(node);
    if (out && record->n_outage_resources == 0) {
        struct tres_list resources = {0};
        resources_add_node(core->machine->pool, &resources, node->conf);
        tres_set(core->machine->pool, &resources, "billing", billing_of_node(core, node));
        TRES_STORE(record, outage_resources, resources);
    }
    if (out) {
        if (!record->has_outage_start)
            PB_SET(record, outage_start, core->now);
        const char *before = record->outage_state;
        EventKind news = record->down ? EVENT_KIND__NODE_DOWN : EVENT_KIND__NODE_DRAINED;
        record->outage_state = record->down ? "DOWN" : "DRAIN";
        report_outage(core, record, false, g_strcmp0(before, record->outage_state) == 0 ? 0 : news);
    } else if (record->has_outage_start) {
        report_outage(core, record, true, EVENT_KIND__NODE_UP);
        record->outage_state = NULL;
        record->has_outage_start = false;
        record->n_outage_resources = 0;
    }
    if (!record->down && !record->drain) {
        record->reason = record->reason_user = NULL;
        record->has_reason_time = false;
    }
}

void health_repeat_outages(struct core *core)
{
    for (size_t i = 0; i < core->machine->node_count; i++)
        if (core->machine->nodes[i].record.has_outage_start)
            report_outage(core, &core->machine->nodes[i].record, false, 0);
}

void health_save(struct core *core, const struct node *node)
{
    batch_put(core->batch, RECORD_NODE, batch_name_key(node->record.name), &node->record);
}

static void changed(struct core *core, struct node *node)
{
    account_outage(core, node);
    EACH_PART (part, core, node_changed)
        part->node_changed(core, node);
    health_save(core, node);
    health_review(core, node);
}

void health_set_reason(struct core *core, struct node *node, const char *reason, const char *user)
{
    g_autofree char *earlier = node->reason;
    node->record.reason = node->reason = g_strdup(reason);
    node->record.reason_user = user ? g_intern_string(user) : identity_of_login(core, core->conf->slurm_user);
    PB_SET(&node->record, reason_time, core->now);
    node->record.has_unknown_uid = false;
    changed(core, node);
}

void health_set_conf_fault(struct core *core, struct node *node, const char *fault)
{
    NodeRecord *record = &node->record;
    if (g_strcmp0(fault, record->conf_fault) == 0)
        return;
    g_autofree char *earlier = node->conf_fault;
    if (!fault && !record->down && !record->drain) { /* for the record of the outage's end */
        record->reason = record->conf_fault;
        record->reason_user = core->conf->slurm_user;
    }
    record->conf_fault = node->conf_fault = g_strdup(fault);
    changed(core, node);
}

static void take_down(struct core *core, struct node *node, const char *reason, const char *user)
{
    PB_SET(&node->record, down, true);
    PB_SET(&node->record, silent, false);
    health_set_reason(core, node, reason, user);
    fault_lose_node(core, node);
}

/* A node that still answers has run its jobs until now. */
void health_set_down(struct core *core, struct node *node, const char *reason, const char *user)
{
    if (noded_is_responding(node->noded))
        node->heard_ms = core->now_ms;
    take_down(core, node, reason, user);
}

void health_set_drain(struct core *core, struct node *node, const char *reason, const char *user)
{
    PB_SET(&node->record, drain, true);
    health_set_reason(core, node, reason, user);
}

void health_undrain(struct core *core, struct node *node)
{
    PB_SET(&node->record, drain, false);
    node->record.has_unknown_uid = false;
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
        health_set_reason(core, node, "Not responding", NULL);
    fault_lose_node(core, node);
}

static const char *describe_shortfall(const char *key, uint64_t reported, uint64_t configured)
{
    g_autofree char *text =
        g_strdup_printf("Low %s (reported:%" PRIu64 " < configured:%" PRIu64 ")", key, reported, configured);
    return g_intern_string(text);
}

static const char *find_shortfall(const struct node_conf *conf, const NodeReport *report)
{
    if (PB_GET(report, cpus, conf->cpus) < conf->cpus)
        return describe_shortfall("CPUs", report->cpus, conf->cpus);
    if (PB_GET(report, memory, conf->memory) < conf->memory)
        return describe_shortfall("RealMemory", report->memory, conf->memory);
    if (PB_GET(report, tmp_disk, conf->tmp_disk) < conf->tmp_disk)
        return describe_shortfall("TmpDisk", report->tmp_disk, conf->tmp_disk);
    return NULL;
}

static void check_resources(struct core *core, struct node *node, const NodeReport *report)
{
    bool trusting = list_contains_any_case(core->conf->node_parameters, "config_overrides");
    node->shortfall = trusting ? NULL : find_shortfall(node->conf, report);
    if (node->shortfall && !node->record.drain)
        health_set_drain(core, node, node->shortfall, NULL);
}

/* Without both ids there are only the node's wall-clock times to go by. */
static bool has_rebooted(const NodeRecord *record, const NodeReport *report)
{
    return record->boot_id && report->boot_id ? !g_str_equal(record->boot_id, report->boot_id)
                                              : report->boot_time > record->daemon_start_time;
}

/* Its noded is not the one that was last heard from. A reboot was expected if someone had taken the node out. */
static void note_new_daemon(struct core *core, struct node *node, int64_t started_at, const NodeReport *report)
{
    NodeRecord *record = &node->record;
    bool is_restart = record->has_daemon_start_time;
    bool rebooted = is_restart && has_rebooted(record, report) && !core->conf->emulate_nodes;
    PB_SET(record, daemon_start_time, started_at);
    record->boot_id = g_intern_string(report->boot_id);
    if (is_restart && core->conf->return_to_service == RETURN_AFTER_RESTART)
        record->down = record->silent = false;
    else if (rebooted && !record->drain && (!record->down || record->silent))
        take_down(core, node, "Node unexpectedly rebooted", NULL);
    changed(core, node);
    health_check_order(core, node);
}

void health_note_hello(struct core *core, struct node *node, const NodeHello *hello, const NodeReport *report)
{
    NodeRecord *record = &node->record;
    check_resources(core, node, report);
    if (!record->has_daemon_start_time || record->daemon_start_time != hello->started_at)
        note_new_daemon(core, node, hello->started_at, report);
    if (!record->has_spool || record->spool != hello->spool) {
        PB_SET(record, spool, hello->spool);
        changed(core, node);
        fault_lose_node(core, node);
    }
    if (record->silent && core->conf->return_to_service != RETURN_NEVER) {
        record->down = record->silent = false;
        changed(core, node);
    }
    health_review(core, node);
}

static bool health_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err)
{
    const NodeRecord *record = pb_unpack(core->machine->pool, &node_record__descriptor, value, err);
    if (!record)
        return false;
    struct node *node = machine_node(core->machine, record->name);
    if (node)
        node->record = *record;
    else
        batch_delete(core->batch, RECORD_NODE, key);
    if (node && record->has_unknown_uid)
        core->machine->doubted = g_slist_prepend(core->machine->doubted, node);
    if (!node && record->has_outage_start)
        report_outage(core, record, true, 0);
    return true;
}

static void take_configured_state(struct core *core, struct node *node)
{
    const char *reason = node->conf->reason ? node->conf->reason : "State in slurm.conf";
    PB_SET(&node->record, configured_state, node->conf->state);
    if (node->conf->state == NODE_CONF_UNKNOWN)
        health_resume(core, node);
    else if (node->conf->state == NODE_CONF_DRAIN)
        health_set_drain(core, node, reason, NULL);
    else
        health_set_down(core, node, reason, NULL);
}

/* Gives each node the State that slurm.conf does, if that has changed since the last time. */
static void health_start(struct core *core)
{
    for (struct node *node = core->machine->nodes; node < core->machine->nodes + core->machine->node_count; node++)
        if (node->conf->state != node->record.configured_state)
            take_configured_state(core, node);
    fault_drop_vanished_nodes(core);
}

static const struct record_row records[] = {
    {RECORD_NODE, health_restore},
    {0},
};

const struct part health_part = {
    .records = records,
    .start = health_start,
};
