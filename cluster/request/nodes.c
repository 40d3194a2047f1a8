/* What sinfo and scontrol show of nodes, and scontrol update node. */
#include <string.h>

#include "cluster/node/billing.h"
#include "cluster/node/resources.h"
#include "cluster/policy/audit.h"
#include "cluster/policy/reservation/calendar.h"
#include "cluster/request/handlers.h"
#include "cluster/run/health.h"
#include "cluster/run/noded_session.h"

#define PAGE_NODES 1000
#define MAX_REASON_BYTES 4096

static void add_configuration(NodeView *view, const struct core *core, const struct node *node, arena *pool)
{
    const struct node_conf *conf = node->conf;
    view->name = conf->name;
    view->hostname = conf->hostname;
    view->address = conf->address;
    PB_SET(view, cpus, conf->cpus);
    PB_SET(view, sockets, conf->sockets);
    PB_SET(view, cores_per_socket, conf->cores_per_socket);
    PB_SET(view, threads_per_core, conf->threads_per_core);
    PB_SET(view, memory, conf->memory);
    if (conf->system_memory)
        PB_SET(view, system_memory, conf->system_memory);
    PB_SET(view, tmp_disk, conf->tmp_disk);
    PB_SET(view, weight, conf->weight);
    view->features = conf->features;
    view->gres = conf->gres.text;
    const struct topology_conf *topology = &core->conf->topology;
    if (topology->leaf_of && topology->leaf_of[conf->index] != TOPOLOGY_NO_LEAF)
        view->leaf_switch =
            ((const struct switch_conf *)topology->switches->pdata[topology->leaf_of[conf->index]])->name;
    if (topology->type == TOPOLOGY_GRID)
        PB_SET(view, on_grid, true);

    struct tres_list all = {0};
    resources_add_node(pool, &all, conf);
    struct tres_list resources = resources_tracked(core->conf, all, pool);
    EACH_ITEM (const struct partition, partition, core->machine->partitions)
        if (bitmap_test(partition->nodes, node->index))
            PB_ADD(pool, view, partitions, partition->conf->name);
    tres_set(pool, &resources, "billing", billing_of_node(core, node));
    TRES_STORE(view, configured, resources);
}

static void add_use(NodeView *view, const struct core *core, const struct node *node, arena *pool)
{
    const struct usage *used = &core->machine->usage[node->index];
    PB_SET(view, cpus_used, MIN(used->cpus, node->conf->cpus));
    PB_SET(view, memory_used, used->memory);
    if (bitmap_test(core->machine->spare, node->index))
        PB_SET(view, reserved, true);
    struct tres_list all = {0};
    if (used->cpus)
        tres_add(pool, &all, "cpu", view->cpus_used);
    if (used->memory)
        tres_add(pool, &all, "mem", used->memory);
    GString *gres_used = g_string_new(NULL);
    for (size_t i = 0; i < node->conf->gres.count; i++) {
        const struct gres_conf *gres = &node->conf->gres.items[i];
        g_string_append_printf(gres_used, "%s%s%s%s:%" G_GUINT64_FORMAT, i ? "," : "", gres->name,
                               gres->type ? ":" : "", gres->type ? gres->type : "", used->gres[i]);
        if (used->gres[i])
            resources_add_gres(pool, &all, gres->name, gres->type, used->gres[i]);
    }
    const char *text = arena_adopt(pool, g_string_free(gres_used, false));
    view->gres_used = *text ? text : NULL;
    struct tres_list resources = resources_tracked(core->conf, all, pool);
    TRES_STORE(view, allocated, resources);
    EACH_ITEM (const struct job, job, node->jobs)
        if (job_is_ending(job))
            PB_SET(view, completing, true);
    if (node->last_busy_time)
        PB_SET(view, last_busy_time, used->jobs ? core->now : node->last_busy_time);
}

static void add_reservations(NodeView *view, const struct core *core, const struct node *node)
{
    unsigned flags;
    if (calendar_holds_node(core, node->index, &flags)) {
        PB_SET(view, reserved, true);
        PB_SET(view, maintenance, (flags & RESERVATION_MAINT) != 0);
    }
}

static void add_health(NodeView *view, const struct core *core, const struct node *node, arena *pool)
{
    const NodeRecord *record = &node->record;
    PB_SET(view, down, record->down);
    PB_SET(view, drain, node_is_drained(node));
    PB_SET(view, responding, noded_is_responding(node->noded));
    view->reason = node_reason(node, pool);
    if (view->reason) {
        view->reason_user = record->reason ? record->reason_user : core->conf->slurm_user;
        PB_SET(view, reason_time, PB_GET(record, reason_time, record->outage_start));
    }
    if (!node->noded)
        return;
    PB_SET(view, free_memory, node->free_memory);
    PB_SET(view, load, node->load);
    PB_SET(view, boot_time, node->boot_time);
    PB_SET(view, daemon_start_time, node->noded->started_at);
    view->version = node->noded->version;
}

static void add_node(NodePage *page, const struct core *core, const struct node *node, arena *pool)
{
    NodeView *view = PB_NEW(pool, node_view);
    add_configuration(view, core, node, pool);
    add_use(view, core, node, pool);
    add_health(view, core, node, pool);
    add_reservations(view, core, node);
    PB_ADD(pool, page, nodes, view);
}

bool handle_node_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const NodeQuery *query = request->body;
    const struct machine *machine = core->machine;
    size_t next = 0, end = query->n_names ? query->n_names : machine->node_count;
    if (request->envelope->cursor.len == sizeof next)
        memcpy(&next, request->envelope->cursor.data, sizeof next);

    NodePage *page = PB_NEW(request->pool, node_page);
    for (; next < end && page->n_nodes < PAGE_NODES; next++) {
        const struct node *node = query->n_names ? machine_node(machine, query->names[next]) : machine->listed[next];
        if (node)
            add_node(page, core, node, request->pool);
    }
    if (next < end)
        request->cursor = (ProtobufCBinaryData){sizeof next, arena_copy(request->pool, &next, sizeof next)};
    request->reply = page;
    return true;
}

static void update_node(struct core *core, struct node *node, const NodeUpdate *update, const char *user)
{
    if (!update->has_change && (node->record.down || node->record.drain))
        health_set_reason(core, node, update->reason, user);
    else if (!update->has_change)
        return;
    else if (update->change == NODE_UPDATE__CHANGE__DRAIN)
        health_set_drain(core, node, update->reason, user);
    else if (update->change == NODE_UPDATE__CHANGE__DOWN)
        health_set_down(core, node, update->reason, user);
    else if (update->change == NODE_UPDATE__CHANGE__RESUME)
        health_resume(core, node);
    else
        health_undrain(core, node);
}

/* One that is also down or drained by someone's word can be relieved of that. */
static bool check_may_return(const struct node *node, GError **err)
{
    const NodeRecord *record = &node->record;
    const char *obstacle = node->shortfall || record->down || record->drain ? node->shortfall : record->conf_fault;
    return !obstacle || error_set(err, ERR__NODE_CONFIGURATION, "node \"%s\" cannot return to service: %s",
                                  node->conf->name, obstacle);
}

static void audit(struct core *core, const struct request *request, const bitmap *nodes)
{
    const NodeUpdate *update = request->body;
    const ProtobufCEnumValue *state =
        protobuf_c_enum_descriptor_get_value(&node_update__change__descriptor, update->change);
    const struct conf_pair asked[] = {
        {"State", update->has_change ? state->name : NULL}, {"Reason", update->reason}, {0}};
    audit_record(core, request->caller,
                 (struct audited){AUDIT_ENTRY__ACTION__MODIFY_NODES,
                                  machine_fold_nodes(core->machine, nodes, request->pool), .after = asked});
}

bool handle_node_update(struct core *core, struct request *request, GError **err)
{
    const NodeUpdate *update = request->body;
    bool restores = update->has_change &&
                    (update->change == NODE_UPDATE__CHANGE__RESUME || update->change == NODE_UPDATE__CHANGE__UNDRAIN);
    if (!restores && (!update->reason || !*update->reason))
        return error_set(err, ERR__BAD_INPUT, "a node needs a reason to be drained or set down");
    if (update->reason && strlen(update->reason) > MAX_REASON_BYTES)
        return error_set(err, ERR__TOO_LARGE, "a node's reason may take at most %d bytes", MAX_REASON_BYTES);
    g_autoptr(bitmap) nodes = machine_parse_nodes(core->machine, update->nodes, err);
    if (!nodes)
        return false;
    EACH_BIT (index, nodes)
        if (restores && !check_may_return(&core->machine->nodes[index], err))
            return false;
    EACH_BIT (index, nodes)
        update_node(core, &core->machine->nodes[index], update, caller_person(request->caller));
    audit(core, request, nodes);
    return true;
}
