/* What sinfo and scontrol show of the configuration, the partitions and the licences. */
#include "cluster/job/table.h"
#include "cluster/node/billing.h"
#include "cluster/node/resources.h"
#include "cluster/request/handlers.h"
#include "common/base/version.h"
#include "common/text/timestamp.h"

static const char *const state_names[] = {
    [PARTITION_CONF_UP] = "UP",
    [PARTITION_CONF_DOWN] = "DOWN",
    [PARTITION_CONF_DRAIN] = "DRAIN",
    [PARTITION_CONF_INACTIVE] = "INACTIVE",
};

static void add_setting(Settings *list, struct conf_pair pair, arena *pool)
{
    Setting *setting = PB_NEW(pool, setting);
    setting->name = pair.key;
    setting->value = pair.value;
    PB_ADD(pool, list, settings, setting);
}

static Settings *list_settings(const struct setting *table, const void *record, arena *pool)
{
    Settings *list = PB_NEW(pool, settings);
    for (const struct conf_pair *pair = setting_list(table, record, pool); pair->key; pair++)
        add_setting(list, *pair, pool);
    return list;
}

bool handle_config_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    arena *pool = request->pool;
    Settings *list = list_settings(conf_settings, core->conf, pool);
    for (const struct conf_pair *pair = setting_list(nonstop_settings, &core->conf->nonstop, pool); pair->key; pair++)
        add_setting(list, (struct conf_pair){arena_printf(pool, "Nonstop%s", pair->key), pair->value}, pool);
    const struct conf_pair facts[] = {
        {"HOT_SPARES", machine_fold_nodes(core->machine, core->machine->spare, pool)},
        {"BOOT_TIME", arena_adopt(pool, timestamp_format_in_zone(core->time_zone, core->started_at))},
        {"NEXT_JOB_ID", arena_printf(pool, "%u", jobs_next_id(core))},
        {"SLURM_CONF", core->conf->path},
        {"SLURM_VERSION", SLURM_RELEASE},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        add_setting(list, facts[i], pool);
    request->reply = list;
    return true;
}

static PartitionView *describe_partition(const struct core *core, const struct partition *partition,
                                         const Caller *caller, arena *pool)
{
    const struct partition_conf *conf = partition->conf;
    PartitionView *view = PB_NEW(pool, partition_view);
    view->name = conf->name;
    view->nodes = machine_fold_nodes(core->machine, partition->nodes, pool);
    PB_SET(view, is_default, conf->is_default);
    PB_SET(view, hidden, partition_hides_from(partition, caller));
    view->state = state_names[conf->state];
    PB_SET(view, max_time, conf->max_time);
    if (conf->default_time)
        PB_SET(view, default_time, conf->default_time);
    PB_SET(view, min_nodes, conf->min_nodes);
    PB_SET(view, max_nodes, conf->max_nodes);
    PB_SET(view, priority_tier, conf->priority_tier);

    struct tres_list all = resources_of_nodes(core->machine, partition->nodes, pool);
    struct tres_list resources = resources_tracked(core->conf, all, pool);
    tres_set(pool, &resources, "billing", (uint64_t)billing_of(core, partition, all.items, all.count));
    TRES_STORE(view, resources, resources);
    PB_SET(view, total_nodes, tres_count(all, "node"));
    PB_SET(view, total_cpus, tres_count(all, "cpu"));
    struct partition_conf effective = *conf;
    if (!effective.preempt_mode)
        effective.preempt_mode = core->conf->preempt_mode;
    Settings *settings = list_settings(partition_settings, &effective, pool);
    view->n_settings = settings->n_settings;
    view->settings = settings->settings;
    return view;
}

bool handle_partition_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    PartitionPage *page = PB_NEW(request->pool, partition_page);
    EACH_ITEM (const struct partition, partition, core->machine->partitions)
        PB_ADD(request->pool, page, partitions, describe_partition(core, partition, request->caller, request->pool));
    request->reply = page;
    return true;
}

bool handle_license_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    LicensePage *page = PB_NEW(request->pool, license_page);
    EACH_ITEM (const struct license, license, core->machine->licenses) {
        LicenseView *view = PB_NEW(request->pool, license_view);
        view->name = license->name;
        view->total = license->total;
        view->used = license->used;
        PB_ADD(request->pool, page, licenses, view);
    }
    request->reply = page;
    return true;
}
