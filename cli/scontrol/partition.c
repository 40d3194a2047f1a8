/* Partitions. */
#include "cli/scontrol/actions.h"

#include "common/base/each.h"
#include "common/policy/tres.h"

static struct cell get_setting(const void *row, const struct field_scope *scope)
{
    return cell_text(listing_partition_setting(row, scope->field->name));
}

static struct cell get_flag(const void *row, const struct field_scope *scope)
{
    return cell_text(g_strcmp0(get_setting(row, scope).text, "Yes") == 0 ? "YES" : "NO");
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
    return cell_text(!value || g_str_equal(value, "0") ? "UNLIMITED" : value);
}

static struct cell get_over_time_limit(const void *row, const struct field_scope *scope)
{
    const struct cell cell = get_setting(row, scope);

    return g_strcmp0(cell.text, "0") == 0 ? cell_none() : cell;
}

static struct cell get_resources(const void *row, const struct field_scope *scope)
{
    const PartitionView *partition = row;

    return cell_text(arena_adopt(scope->pool, tres_format(TRES_LIST(partition, resources), TRES_QUEUE_ORDER)));
}

#define SETTING .get = get_setting

static const struct field partition_fields[] = {
    {"PartitionName", STORED("name")},
    {"AllowGroups", NEW_LINE, SETTING},
    {"AllowAccounts", .get = get_setting_unless, .source = "DenyAccounts"},
    {"DenyAccounts", SETTING},
    {"AllowQos", .get = get_setting_unless, .source = "DenyQos"},
    {"DenyQos", SETTING},
    {"AllocNodes", NEW_LINE, SETTING},
    {"Default", .get = get_flag},
    {"QoS", SETTING, .unset = "N/A"},
    {"DefaultTime", NEW_LINE, SETTING},
    {"DisableRootJobs", .get = get_flag},
    {"ExclusiveUser", .get = get_flag},
    {"GraceTime", SETTING},
    {"Hidden", .get = get_flag},
    {"MaxNodes", NEW_LINE, SETTING},
    {"MaxTime", SETTING},
    {"MinNodes", SETTING},
    {"LLN", .get = get_flag},
    {"MaxCPUsPerNode", SETTING},
    {"Nodes", NEW_LINE, STORED("nodes"), .unset = "(null)"},
    {"PriorityJobFactor", NEW_LINE, SETTING},
    {"PriorityTier", SETTING},
    {"RootOnly", .get = get_flag},
    {"ReqResv", .get = get_flag},
    {"OverSubscribe", SETTING},
    {"OverTimeLimit", NEW_LINE, .get = get_over_time_limit, .unset = "NONE"},
    {"PreemptMode", SETTING},
    {"State", NEW_LINE, STORED("state")},
    {"TotalCPUs", STORED("total_cpus")},
    {"TotalNodes", STORED("total_nodes")},
    {"SelectTypeParameters", .unset = "NONE"},
    {"JobDefaults", NEW_LINE, .unset = "(null)"},
    {"DefMemPerCPU", NEW_LINE, SETTING},
    {"DefMemPerNode", .get = get_node_memory, .source = "DefMemPerCPU"},
    {"MaxMemPerCPU", SETTING},
    {"MaxMemPerNode", .get = get_node_memory, .source = "MaxMemPerCPU"},
    {"TRES", NEW_LINE, .get = get_resources, .unset = "(null)"},
    {"TRESBillingWeights", NEW_LINE, SETTING},
    {0},
};

bool scontrol_show_partition(struct session *session, char **words, GError **err)
{
    g_autoptr(GPtrArray) partitions = g_ptr_array_new();
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    struct source from = {0};

    if (!session_check_words(words, 1, err) || !session_connect(session, &from, err) ||
        !listing_partitions(from, partitions, err))
        return false;
    EACH_ITEM (PartitionView, partition, partitions) {
        if (*words ? g_str_equal(*words, partition->name) : session->all_partitions || !partition->hidden)
            g_ptr_array_add(rows, partition);
    }
    if (rows->len)
        return session_print(session, partition_fields, rows, err);
    return *words ? error_set(err, ERR__NOT_FOUND, "Partition %s not found", *words)
                  : session_say(session, "No partitions in the system");
}
