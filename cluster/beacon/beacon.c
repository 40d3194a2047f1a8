#include "cluster/beacon/beacon.h"

#include "cluster/base/part.h"
#include "cluster/beacon/backup.h"
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "common/conf/files.h"
#include "common/text/list.h"

static const char *const reset_periods[] = {
    [USAGE_RESET_NONE] = "NONE",       [USAGE_RESET_DAILY] = "DAILY",         [USAGE_RESET_WEEKLY] = "WEEKLY",
    [USAGE_RESET_MONTHLY] = "MONTHLY", [USAGE_RESET_QUARTERLY] = "QUARTERLY", [USAGE_RESET_YEARLY] = "YEARLY",
};

static ClusterSettings *describe_settings(const struct core *core, arena *pool)
{
    const struct conf *conf = core->conf;
    ClusterSettings *settings = PB_NEW(pool, cluster_settings);
    TRES_STORE(settings, resources, core->machine->resources);
    PB_SET(settings, half_life, conf->priority.decay_half_life);
    settings->usage_reset_period = reset_periods[conf->priority.usage_reset];
    PB_SET(settings, fair_tree, !(conf->priority.flags & PRIORITY_NO_FAIR_TREE));
    PB_SET(settings, depth_oblivious, (conf->priority.flags & PRIORITY_DEPTH_OBLIVIOUS) != 0);
    PB_SET(settings, local_usage, (conf->priority.flags & PRIORITY_LOCAL_USAGE) != 0);
    PB_SET(settings, dampening_factor, conf->priority.dampening_factor);
    PB_SET(settings, private_data, conf->private_data);
    PB_SET(settings, track_wckeys, conf->track_wckey);
    g_autoptr(GPtrArray) tracked = list_split(conf->accounting_tres);
    EACH_ITEM (const char, name, tracked)
        PB_ADD(pool, settings, tracked_resources, arena_strdup(pool, name));
    return settings;
}

/* release is interned. */
static void count_node(ClusterBeacon *beacon, const char *release, arena *pool)
{
    size_t at = 0;
    while (at < beacon->n_node_releases && beacon->node_releases[at]->release != release)
        at++;
    if (at == beacon->n_node_releases) {
        PB_ADD(pool, beacon, node_releases, PB_NEW(pool, node_release));
        beacon->node_releases[at]->release = release;
    }
    beacon->node_releases[at]->nodes++;
}

/* Of several mismatches, it names the first in the alphabet. */
static void describe_nodeds(const struct core *core, ClusterBeacon *beacon, arena *pool)
{
    const struct machine *machine = core->machine;
    for (const struct node *node = machine->nodes; node < machine->nodes + machine->node_count; node++)
        if (node->noded && node->noded->responding && node->noded->version && !node->noded->mismatch)
            count_node(beacon, node->noded->version, pool);
    EACH_VALUE (const struct noded, noded, machine->nodeds)
        if (noded->mismatch && core->now < noded->mismatch_until &&
            (!beacon->node_mismatch || g_strcmp0(noded->mismatch, beacon->node_mismatch) < 0))
            beacon->node_mismatch = noded->mismatch;
}

static ClusterBeacon *describe(const struct core *core, arena *pool)
{
    ClusterBeacon *beacon = PB_NEW(pool, cluster_beacon);
    beacon->cluster = core->name;
    beacon->epoch = core->record.epoch;
    const Policy *policy = policy_current(core);
    if (policy) {
        beacon->policy = policy->version;
        beacon->federation = policy->federation;
    }
    PB_SET(beacon, number, core->member_number);
    beacon->settings = describe_settings(core, pool);
    describe_nodeds(core, beacon, pool);
    backup_describe(core, beacon, pool);
    beacon->has_runs_job_submit = beacon->runs_job_submit = core_runs_job_submit(core);
    beacon->conf = core->conf->files ? core->conf->files->digests : NULL;
    PB_SET(beacon, reconfigured_epoch, core->machine->reconfigured_epoch);
    PB_SET(beacon, started_at, core->started_at);
    PB_SET(beacon, clock_ms, core->now_ms);
    PB_SET(beacon, nodes, core->machine->node_count);
    PB_SET(beacon, nodes_up, bitmap_count(core->machine->usable));
    PB_SET(beacon, running_jobs, g_hash_table_size(core->jobs->active));
    PB_SET(beacon, pending_jobs, core->jobs->unfinished - beacon->running_jobs);
    return beacon;
}

void beacon_send_to(struct core *core, struct address to)
{
    batch_send(core->batch, to, VERB__CLUSTER_BEACON, describe(core, core->batch->pool));
}

void beacon_send(struct core *core)
{
    beacon_send_to(core, (struct address){.role = ROLE_EVERYONE});
}

void beacon_send_leaving(struct core *core)
{
    ClusterBeacon *beacon = describe(core, core->batch->pool);
    PB_SET(beacon, leaving, true);
    batch_send(core->batch, (struct address){.role = ROLE_EVERYONE}, VERB__CLUSTER_BEACON, beacon);
}

static bool beacon_handle_ping(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    request->reply = describe(core, request->pool);
    return true;
}

/* Greets a dbd that has just started, so that it need not wait for the next beacon. */
static bool beacon_handle_dbd(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const DbdBeacon *beacon = request->body;
    if (beacon->epoch != core->dbd_epoch)
        beacon_send(core);
    core->dbd_epoch = beacon->epoch;
    parts_tell(core, CLUSTER_DBD_HEARD);
    return true;
}

/* The bus has refused it, unless this site admits the caller. */
static bool beacon_handle_admission(struct core *core G_GNUC_UNUSED, struct request *request G_GNUC_UNUSED,
                                    GError **err G_GNUC_UNUSED)
{
    return true;
}

static const struct verb_row verbs[] = {
    {VERB__ADMISSION_CHECK, beacon_handle_admission},
    {VERB__PING, beacon_handle_ping},
    {VERB__DBD_BEACON, beacon_handle_dbd},
    {VERB__TAKEOVER, backup_handle_takeover},
    {VERB__STANDBY_HELLO, backup_handle_standby},
    {0},
};

const struct part beacon_part = {
    .verbs = verbs,
    .tick = beacon_send,
};
