/* PartitionName lines. */
#include "common/conf/partition.h"

#include <string.h>

#include "common/text/hostlist.h"
#include "common/text/number.h"

#define MAX_PRIORITY 65533
#define DEFAULT_WAYS 4
#define MAX_WAYS 1000

SETTING_PARSER(parse_allowed)
{
    return setting_text.parse(row, g_ascii_strcasecmp(text, "ALL") == 0 ? "" : text, field, pool, err);
}

SETTING_FORMATTER(format_allowed)
{
    return *(const char *const *)field ? setting_text.format(row, field) : g_strdup("ALL");
}

SETTING_PARSER(parse_default_time)
{
    return setting_minutes.parse(row, g_ascii_strcasecmp(text, "NONE") == 0 ? "0" : text, field, pool, err);
}

SETTING_FORMATTER(format_default_time)
{
    return *(const uint32_t *)field > 0 ? setting_minutes.format(row, field) : g_strdup("NONE");
}

/* YES and FORCE may end in a count of jobs. */
SETTING_PARSER(parse_oversubscribe)
{
    g_autofree char *word = g_strndup(text, strcspn(text, ":"));

    const char *count = strchr(text, ':');
    struct oversubscribe_conf conf = {.ways = DEFAULT_WAYS};

    if (!setting_choice.parse(row, word, &conf.mode, pool, err) ||
        (count && !number_parse_u32(count + 1, 1, MAX_WAYS, &conf.ways, err)))
        return false;
    conf.ways = conf.mode >= OVERSUBSCRIBE_YES ? conf.ways : 1;
    *(struct oversubscribe_conf *)field = conf;
    return true;
}

SETTING_FORMATTER(format_oversubscribe)
{
    const struct oversubscribe_conf *conf = field;
    g_autofree char *word = setting_choice.format(row, &conf->mode);

    return conf->mode >= OVERSUBSCRIBE_YES ? g_strdup_printf("%s:%u", word, conf->ways) : g_steal_pointer(&word);
}

/* The old key that sets both priorities. Its field is the whole partition. */
SETTING_PARSER(parse_priority)
{
    struct partition_conf *partition = field;

    if (!number_parse_u32(text, 0, MAX_PRIORITY, &partition->priority_tier, err))
        return false;
    partition->priority_job_factor = partition->priority_tier;
    return true;
}

SETTING_FORMATTER(format_nothing)
{
    return NULL;
}

static const struct setting_type allowed_type = {parse_allowed, format_allowed};
static const struct setting_type default_time_type = {parse_default_time, format_default_time};
static const struct setting_type oversubscribe_type = {parse_oversubscribe, format_oversubscribe};
static const struct setting_type priority_type = {parse_priority, format_nothing};

static const struct setting_word states[] = {
    {"UP", PARTITION_CONF_UP},
    {"DOWN", PARTITION_CONF_DOWN},
    {"DRAIN", PARTITION_CONF_DRAIN},
    {"INACTIVE", PARTITION_CONF_INACTIVE},
    {0},
};

static const struct setting_word oversubscribe_modes[] = {
    {"NO", OVERSUBSCRIBE_NO},
    {"EXCLUSIVE", OVERSUBSCRIBE_EXCLUSIVE},
    {"YES", OVERSUBSCRIBE_YES},
    {"FORCE", OVERSUBSCRIBE_FORCE},
    {0},
};

#define FIELD(member) offsetof(struct partition_conf, member)

const struct setting partition_settings[] = {
    {"PartitionName", &setting_text, FIELD(name), .help = "A name, or `DEFAULT`"},
    {"Nodes", &setting_text, FIELD(nodes), .help = "Nodes, `NodeSet` names or `ALL`"},
    {"Default", &setting_flag, FIELD(is_default), .help = "Whether it takes the jobs that name no partition"},
    {"State", &setting_choice, FIELD(state), "UP", states,
     .help = "`DOWN` starts no jobs, `DRAIN` accepts none, and `INACTIVE` does neither"},
    {"Alternate", &setting_text, FIELD(alternate),
     .help = "The partition that gets its new jobs while it accepts none"},
    {"Hidden", &setting_flag, FIELD(hidden), .help = "Whether listings leave it out"},

    {"AllowGroups", &allowed_type, FIELD(allow_groups), .help = "The only groups that may use it"},
    {"AllowAccounts", &allowed_type, FIELD(allow_accounts), .help = "The only accounts, with those beneath them"},
    {"AllowQos", &allowed_type, FIELD(allow_qos), .help = "The only QOS"},
    {"DenyAccounts", &setting_text, FIELD(deny_accounts),
     .help = "Accounts that may not, unless `AllowAccounts` is set"},
    {"DenyQos", &setting_text, FIELD(deny_qos), .help = "QOS that may not, unless `AllowQos` is set"},
    {"AllocNodes", &allowed_type, FIELD(alloc_nodes), .help = "The only hosts that may submit to it"},
    {"RootOnly", &setting_flag, FIELD(root_only), .help = "Whether only root may"},
    {"DisableRootJobs", &setting_flag, FIELD(disable_root_jobs), .help = "Whether root may not"},
    {"ReqResv", &setting_flag, FIELD(requires_reservation), .help = "Whether jobs need a reservation"},

    {"QOS", &setting_text, FIELD(qos), .help = "A QOS whose limits apply to every job in it"},
    {"DefaultTime", &default_time_type, FIELD(default_time),
     .help = "For a job without a time limit; `MaxTime` if unset, or if that is less"},
    {"MaxTime", &setting_minutes, FIELD(max_time), "UNLIMITED", .help = "The longest time limit"},
    {"OverTimeLimit", &setting_limit, FIELD(over_time_limit), .help = "In place of the cluster's"},
    {"GraceTime", &setting_number, FIELD(grace_time), .help = "Seconds that a preempted job has to end"},
    {"MinNodes", &setting_number, FIELD(min_nodes), .help = "The fewest nodes in a job"},
    {"MaxNodes", &setting_limit, FIELD(max_nodes), "UNLIMITED", .help = "The most"},
    {"MaxCPUsPerNode", &setting_limit, FIELD(max_cpus_per_node), "UNLIMITED",
     .help = "The most CPUs of a node that its jobs may use"},
    {"DefMemPerCPU", &setting_memory_per_cpu, FIELD(default_memory), .help = "In place of the cluster's"},
    {"DefMemPerNode", &setting_memory_per_node, FIELD(default_memory), .help = "Likewise"},
    {"DefMemPerGPU", &setting_memory_per_node, FIELD(gpu_defaults.memory), .help = "Likewise"},
    {"DefCpuPerGPU", &setting_number, FIELD(gpu_defaults.cpus), .help = "Likewise"},
    {"MaxMemPerCPU", &setting_memory_per_cpu, FIELD(max_memory), .help = "Likewise"},
    {"MaxMemPerNode", &setting_memory_per_node, FIELD(max_memory), .help = "Likewise"},

    {"OverSubscribe", &oversubscribe_type, FIELD(oversubscribe), "NO", oversubscribe_modes, .alias = "Shared",
     .help = "Whether jobs get whole nodes, or may share CPUs"},
    {"PreemptMode", &preempt_mode_type, FIELD(preempt_mode), .words = preempt_mode_words,
     .help = "In place of the cluster's"},
    {"ExclusiveUser", &setting_flag, FIELD(exclusive_user), .help = "Whether a node runs one user's jobs at a time"},
    {"LLN", &setting_flag, FIELD(least_loaded_first), .help = "Whether the least loaded nodes are used first"},
    {"Priority", &priority_type, .help = "Sets both of the next two"},
    {"PriorityJobFactor", &setting_number, FIELD(priority_job_factor), "1", .help = "Its part in a job's priority"},
    {"PriorityTier", &setting_number, FIELD(priority_tier), "1", .help = "The jobs of a higher tier go first"},
    {"TRESBillingWeights", &setting_weights, FIELD(billing_weights), .help = "What each resource costs"},
    {0},
};

/* Either mistake would keep every job out of the partition. */
bool partition_check(const struct partition_conf *partition, GError **err)
{
    if (partition->min_nodes > partition->max_nodes)
        return error_set(err, ERR__BAD_INPUT, "partition \"%s\" cannot have MinNodes=%u with MaxNodes=%u",
                         partition->name, partition->min_nodes, partition->max_nodes);
    g_autoptr(GPtrArray) hosts = hostlist_expand(partition->alloc_nodes ? partition->alloc_nodes : "", err);
    return hosts || error_prefix(err, "AllocNodes");
}
