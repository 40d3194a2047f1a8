#include "common/client/fields/partition.h"

#include "common/client/fields/setting.h"
#include "common/client/listing/listing.h"
#include "common/conf/partition.h"
#include "common/policy/tres.h"
#include "common/text/list.h"

static struct cell get_setting(const void *row, const struct field_scope *scope)
{
    const char *key = scope->field->name;
    const char *value = listing_partition_setting(row, key);

    return scope->json ? setting_cell(setting_find(partition_settings, key), value) : cell_text(value);
}

static struct cell get_default_time(const void *row, const struct field_scope *scope)
{
    return scope->json ? field_stored(row, "default_time", STORED_LIMIT) : get_setting(row, scope);
}

static struct cell get_flag(const void *row, const struct field_scope *scope)
{
    const bool is_set = g_strcmp0(listing_partition_setting(row, scope->field->name), "Yes") == 0;

    return cell_worded(cell_flag(is_set), is_set ? "YES" : "NO");
}

/* For keys that come in pairs, of which one is shown: the source is the other, which wins if it is set. */
static struct cell get_setting_unless(const void *row, const struct field_scope *scope)
{
    return listing_partition_setting(row, scope->field->source) ? cell_none() : get_setting(row, scope);
}

/* Likewise, for a memory setting, where zero means that there is none. */
static struct cell get_node_memory(const void *row, const struct field_scope *scope)
{
    const char *value = listing_partition_setting(row, scope->field->name);

    if (listing_partition_setting(row, scope->field->source))
        return cell_none();
    return !value || g_str_equal(value, "0") ? cell_limit(UNLIMITED) : get_setting(row, scope);
}

static struct cell get_over_time_limit(const void *row, const struct field_scope *scope)
{
    return g_strcmp0(listing_partition_setting(row, scope->field->name), "0") == 0 ? cell_none()
                                                                                   : get_setting(row, scope);
}

static struct cell get_alternate(const void *row, const struct field_scope *scope)
{
    return g_strcmp0(listing_partition_setting(row, "Alternate"), "(null)") == 0 ? cell_none()
                                                                                 : get_setting(row, scope);
}

static struct cell get_job_defaults(const void *row, const struct field_scope *scope)
{
    static const char *const keys[] = {"DefCpuPerGPU", "DefMemPerGPU"};
    const char *text = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = listing_partition_setting(row, keys[i]);

        if (value && !list_contains("0,UNLIMITED", value))
            text = arena_printf(scope->pool, "%s%s%s=%s", text ? text : "", text ? "," : "", keys[i], value);
    }
    return text ? cell_text(text) : cell_none();
}

static struct cell get_resources(const void *row, const struct field_scope *scope)
{
    const PartitionView *partition = row;

    return cell_text(arena_adopt(scope->pool, tres_format(TRES_LIST(partition, resources), TRES_QUEUE_ORDER)));
}

#define SETTING .get = get_setting

const struct field partition_fields[] = {
    {"PartitionName", STORED("name"), JSON("name")},
    {"AllowGroups", NEW_LINE, SETTING, JSON_TEXT("allowed_groups")},
    {"AllowAccounts", .get = get_setting_unless, .source = "DenyAccounts", JSON_TEXT("allowed_accounts")},
    {"DenyAccounts", SETTING, JSON_TEXT("denied_accounts")},
    {"AllowQos", .get = get_setting_unless, .source = "DenyQos", JSON_TEXT("allowed_qos")},
    {"DenyQos", SETTING, JSON_TEXT("denied_qos")},
    {"AllocNodes", NEW_LINE, SETTING, JSON_TEXT("allowed_allocation_nodes")},
    {"Alternate", .get = get_alternate},
    {"Default", .get = get_flag},
    {"QoS", SETTING, .unset = "N/A", JSON_TEXT("qos")},
    {"DefaultTime", NEW_LINE, .get = get_default_time, JSON("default_time_limit")},
    {"DisableRootJobs", .get = get_flag},
    {"ExclusiveUser", .get = get_flag},
    {"GraceTime", SETTING, JSON("preemption_grace_time")},
    {"Hidden", .get = get_flag},
    {"MaxNodes", NEW_LINE, SETTING, JSON("maximum_nodes_per_job")},
    {"MaxTime", SETTING, JSON("max_time_limit")},
    {"MinNodes", SETTING, JSON("min_nodes_per_job")},
    {"LLN", .get = get_flag},
    {"MaxCPUsPerNode", SETTING, JSON("maximum_cpus_per_node")},
    {"Nodes", NEW_LINE, STORED("nodes"), .unset = "(null)", JSON_TEXT("nodes")},
    {"PriorityJobFactor", NEW_LINE, SETTING},
    {"PriorityTier", SETTING},
    {"RootOnly", .get = get_flag},
    {"ReqResv", .get = get_flag},
    {"OverSubscribe", SETTING},
    {"OverTimeLimit", NEW_LINE, .get = get_over_time_limit, .unset = "NONE"},
    {"PreemptMode", SETTING, JSON("preemption_mode")},
    {"State", NEW_LINE, STORED("state")},
    {"TotalCPUs", STORED("total_cpus")},
    {"TotalNodes", STORED("total_nodes")},
    {"SelectTypeParameters", .unset = "NONE"},
    {"JobDefaults", NEW_LINE, .get = get_job_defaults, .unset = "(null)"},
    {"DefMemPerCPU", NEW_LINE, SETTING, JSON("default_memory_per_cpu")},
    {"DefMemPerNode", .get = get_node_memory, .source = "DefMemPerCPU", JSON("default_memory_per_node")},
    {"MaxMemPerCPU", SETTING, JSON("maximum_memory_per_cpu")},
    {"MaxMemPerNode", .get = get_node_memory, .source = "MaxMemPerCPU", JSON("maximum_memory_per_node")},
    {"TRES", NEW_LINE, .get = get_resources, .unset = "(null)"},
    {"TRESBillingWeights", NEW_LINE, SETTING, JSON_TEXT("billing_weights")},
    {0},
};
