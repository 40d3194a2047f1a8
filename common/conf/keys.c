/* The key table of slurm.conf. A key that has no row here is reported as unused. */
#include "common/conf/conf.h"
#include "common/policy/weights.h"

#include <string.h>

/* NAME or NAME(ADDRESS). A controller is reached over the bus, so only the name matters. The second is the backup. */
SETTING_PARSER(parse_controller)
{
    g_autofree char *name = g_strndup(text, strcspn(text, "("));
    const char **hosts = field;

    if (hosts[CONTROLLER_PRIMARY] && hosts[CONTROLLER_BACKUP])
        return error_set(err, ERR__UNSUPPORTED, "%s is not used, since there can be only one backup", name);
    return setting_text.parse(row, name, &hosts[hosts[CONTROLLER_PRIMARY] != NULL], pool, err);
}

SETTING_FORMATTER(format_controller)
{
    return setting_text.format(row, field);
}

static const struct setting_type controller_type = {parse_controller, format_controller};

static const struct setting_word select_types[] = {
    {"select/cons_tres", SELECT_CONS_TRES},
    {"select/cons_res", SELECT_CONS_TRES},
    {"select/linear", SELECT_LINEAR},
    {"select/cray_aries", WORD_UNUSED},
    {0},
};

static const struct setting_word select_parameters[] = {
    {"CR_CPU_MEMORY", SELECT_CPU | SELECT_MEMORY},
    {"CR_CORE_MEMORY", SELECT_CORE | SELECT_MEMORY},
    {"CR_SOCKET_MEMORY", SELECT_SOCKET | SELECT_MEMORY},
    {"CR_CPU", SELECT_CPU},
    {"CR_CORE", SELECT_CORE},
    {"CR_SOCKET", SELECT_SOCKET},
    {"CR_MEMORY", SELECT_MEMORY},
    {"CR_LLN", SELECT_LEAST_LOADED},
    {"CR_CORE_DEFAULT_DIST_BLOCK", WORD_UNUSED},
    {"CR_ONE_TASK_PER_CORE", WORD_UNUSED},
    {"CR_PACK_NODES", WORD_UNUSED},
    {0},
};

static const struct setting_word scheduler_types[] = {
    {"sched/backfill", SCHEDULER_BACKFILL},
    {"sched/builtin", SCHEDULER_BUILTIN},
    {0},
};

static const struct setting_word partition_limits[] = {
    {"NO", PARTITION_LIMITS_NO},
    {"ALL", PARTITION_LIMITS_ALL},
    {"ANY", PARTITION_LIMITS_ANY},
    {"YES", PARTITION_LIMITS_ANY},
    {0},
};

static const struct setting_word enforce_flags[] = {
    {"none", 0},
    {"associations", ENFORCE_ASSOCIATIONS},
    {"limits", ENFORCE_ASSOCIATIONS | ENFORCE_LIMITS},
    {"qos", ENFORCE_ASSOCIATIONS | ENFORCE_QOS},
    {"safe", ENFORCE_ASSOCIATIONS | ENFORCE_LIMITS | ENFORCE_SAFE},
    {"wckeys", ENFORCE_ASSOCIATIONS | ENFORCE_WCKEYS},
    {"all", ENFORCE_ASSOCIATIONS | ENFORCE_LIMITS | ENFORCE_QOS | ENFORCE_SAFE | ENFORCE_WCKEYS},
    {"nojobs", WORD_UNUSED},
    {"nosteps", WORD_UNUSED},
    {"0", 0},
    {0},
};

static const struct setting_word private_flags[] = {
    {"none", 0},
    {"accounts", PRIVATE_ACCOUNTS},
    {"events", PRIVATE_EVENTS},
    {"jobs", PRIVATE_JOBS},
    {"nodes", PRIVATE_NODES},
    {"partitions", PRIVATE_PARTITIONS},
    {"reservations", PRIVATE_RESERVATIONS},
    {"usage", PRIVATE_USAGE},
    {"users", PRIVATE_USERS},
    {"cloud", WORD_UNUSED},
    {0},
};

static const struct setting_word priority_types[] = {
    {"priority/basic", PRIORITY_BASIC},
    {"priority/multifactor", PRIORITY_MULTIFACTOR},
    {0},
};

static const struct setting_word priority_flags[] = {
    {"FAIR_TREE", 0},
    {"ACCRUE_ALWAYS", PRIORITY_ACCRUE_ALWAYS},
    {"SMALL_RELATIVE_TO_TIME", PRIORITY_SMALL_RELATIVE_TO_TIME},
    {"NO_FAIR_TREE", PRIORITY_NO_FAIR_TREE},
    {"MAX_TRES", PRIORITY_MAX_TRES},
    {"NO_NORMAL_ALL",
     PRIORITY_NO_NORMAL_ASSOC | PRIORITY_NO_NORMAL_PART | PRIORITY_NO_NORMAL_QOS | PRIORITY_NO_NORMAL_TRES},
    {"NO_NORMAL_ASSOC", PRIORITY_NO_NORMAL_ASSOC},
    {"NO_NORMAL_PART", PRIORITY_NO_NORMAL_PART},
    {"NO_NORMAL_QOS", PRIORITY_NO_NORMAL_QOS},
    {"NO_NORMAL_TRES", PRIORITY_NO_NORMAL_TRES},
    {"LOCAL_USAGE", PRIORITY_LOCAL_USAGE},
    {"CALCULATE_RUNNING", WORD_UNUSED},
    {"DEPTH_OBLIVIOUS", PRIORITY_DEPTH_OBLIVIOUS | PRIORITY_NO_FAIR_TREE},
    {"INCR_ONLY", WORD_UNUSED},
    {0},
};

static const struct setting_word usage_resets[] = {
    {"NONE", USAGE_RESET_NONE},
    {"DAILY", USAGE_RESET_DAILY},
    {"WEEKLY", USAGE_RESET_WEEKLY},
    {"MONTHLY", USAGE_RESET_MONTHLY},
    {"QUARTERLY", USAGE_RESET_QUARTERLY},
    {"YEARLY", USAGE_RESET_YEARLY},
    {"NOW", WORD_UNUSED},
    {0},
};

/* The options that have an effect, in the lists that may hold any. */
static const struct setting_word auth_options[] = {{"socket"}, {0}};
static const struct setting_word dependency_options[] = {{"kill_invalid_depend"}, {0}};
static const struct setting_word federation_options[] = {{"fed_display"}, {0}};

#define FIELD(member) offsetof(struct conf, member)

const struct setting conf_settings[] = {
    {"ClusterName", &setting_name, FIELD(cluster_name)},
    {"SiteName", &setting_name, FIELD(site_name), "local"},

    /* Daemons */
    {"FeddHost", &setting_text, FIELD(fedd_host), "localhost"},
    {"FeddPort", &setting_port, FIELD(fedd_port), "6816"},
    {"RelayHost", &setting_text, FIELD(relay_host)},
    {"RelayPort", &setting_port, FIELD(relay_port), "6815"},
    {"BusHost", &setting_text, FIELD(bus_host), "localhost"},
    {"BusPort", &setting_port, FIELD(bus_port), "4222"},
    {"BusRoutePort", &setting_port, FIELD(bus_route_port), "6222"},
    {"BusLogins", &setting_text, FIELD(bus_logins), "/etc/slurm/bus"},
    {"SlurmctldHost", &controller_type, FIELD(controllers), .alias = "ControlMachine"},
    {"BackupController", &setting_text, FIELD(controllers[CONTROLLER_BACKUP])},
    {"SlurmUser", &setting_text, FIELD(slurm_user), "root"},
    {"AuthType", &setting_fixed, .fallback = "auth/munge"},
    {"AuthInfo", &setting_options, FIELD(auth_info), .words = auth_options},
    {"StateSaveLocation", &setting_text, FIELD(state_save_location), "/var/spool/skerry/ctld"},
    {"SlurmdSpoolDir", &setting_text, FIELD(spool_dir), "/var/spool/skerry/noded"},
    {"EmulateNodes", &setting_flag, FIELD(emulate_nodes)},
    {"MessageTimeout", &setting_positive, FIELD(message_timeout), "10", .unit = "sec"},
    {"SlurmdTimeout", &setting_number, FIELD(node_timeout), "300", .unit = "sec"},
    {"ReconfigFlags", &setting_choices, FIELD(upkeep.reconfigure_flags), .words = upkeep_reconfigure_words},

    /* Health of nodes */
    {"ReturnToService", &setting_choice, FIELD(return_to_service), "0", upkeep_return_words},
    {"SlurmdParameters", &setting_options, FIELD(upkeep.node_parameters), .words = upkeep_node_options},
    {"TmpFS", &setting_text, FIELD(upkeep.tmp_fs), "/tmp"},
    {"HealthCheckProgram", &setting_text, FIELD(upkeep.check_program)},
    {"HealthCheckInterval", &setting_number, FIELD(upkeep.check_interval), .unit = "sec"},
    {"HealthCheckNodeState", &setting_choices, FIELD(upkeep.check_flags), "ANY", upkeep_check_words},

    /* Jobs */
    {"FirstJobId", &setting_positive, FIELD(first_job_id), "1"},
    {"MaxJobId", &setting_positive, FIELD(max_job_id), "67043328"},
    {"MaxJobCount", &setting_positive, FIELD(max_job_count), "10000"},
    {"MaxArraySize", &setting_number, FIELD(max_array_size), "1001"},
    {"MaxStepCount", &setting_positive, FIELD(max_step_count), "40000"},
    {"MinJobAge", &setting_number, FIELD(min_job_age), "300", .unit = "sec"},
    {"InactiveLimit", &setting_number, FIELD(inactive_limit), "120", .unit = "sec"},
    {"KillWait", &setting_number, FIELD(kill_wait), "30", .unit = "sec"},
    {"OverTimeLimit", &setting_limit, FIELD(over_time_limit), .unit = "min"},
    {"JobRequeue", &setting_flag, FIELD(job_requeue), "1"},
    {"KillOnBadExit", &setting_flag, FIELD(kill_on_bad_exit)},
    {"DisableRootJobs", &setting_flag, FIELD(disable_root_jobs)},
    {"PrologSlurmctld", &setting_text, FIELD(controller_prolog)},
    {"EpilogSlurmctld", &setting_text, FIELD(controller_epilog)},
    {"DiskQuotaProgram", &setting_text, FIELD(disk_quota_program)},
    {"MailProg", &setting_text, FIELD(mail_program)},
    {"MailDomain", &setting_text, FIELD(mail_domain)},

    /* Steps on nodes */
    {"ProctrackType", &setting_choice, FIELD(launch.tracking), "proctrack/linuxproc", launch_tracking_words},
    {"TaskPlugin", &setting_choices, FIELD(launch.task_plugins), .words = launch_task_plugin_words},
    {"JobAcctGatherType", &setting_fixed, .fallback = "jobacct_gather/linux"},
    {"JobAcctGatherFrequency", &launch_frequency_type, FIELD(launch.sample_period), "30"},
    {"UnkillableStepTimeout", &setting_positive, FIELD(launch.unkillable_timeout), "60", .unit = "sec"},
    {"Prolog", &setting_text, FIELD(launch.prolog)},
    {"Epilog", &setting_text, FIELD(launch.epilog)},
    {"TaskProlog", &setting_text, FIELD(launch.task_prolog)},
    {"TaskEpilog", &setting_text, FIELD(launch.task_epilog)},
    {"PrologFlags", &setting_choices, FIELD(launch.prolog_flags), .words = launch_prolog_flag_words},
    {"PrologEpilogTimeout", &setting_positive, FIELD(launch.script_timeout), "600", .unit = "sec"},
    {"GetEnvTimeout", &setting_positive, FIELD(launch.login_timeout), "120", .unit = "sec"},
    {"JobScratchDir", &setting_text, FIELD(launch.scratch_dir)},
    {"JobPrivateTmpDir", &setting_text, FIELD(launch.private_tmp_dir)},
    {"SrunPortRange", &launch_port_range_type, FIELD(launch.srun_ports)},
    {"JobUsageReport", &setting_flag, FIELD(launch.usage_report)},

    /* Scheduling */
    {"SchedulerType", &setting_choice, FIELD(scheduler_type), "sched/backfill", scheduler_types},
    {"SelectType", &setting_choice, FIELD(select_type), "select/cons_tres", select_types},
    {"SelectTypeParameters", &setting_choices, FIELD(select_parameters), "CR_CORE", select_parameters},
    {"EnforcePartLimits", &setting_choice, FIELD(enforce_partition_limits), "NO", partition_limits},
    {"DefMemPerCPU", &setting_memory_per_cpu, FIELD(default_memory)},
    {"DefMemPerNode", &setting_memory_per_node, FIELD(default_memory)},
    {"MaxMemPerCPU", &setting_memory_per_cpu, FIELD(max_memory)},
    {"MaxMemPerNode", &setting_memory_per_node, FIELD(max_memory)},
    {"SchedulerParameters", &scheduler_parameters_type, FIELD(scheduler), ""},
    {"SchedulerTimeSlice", &setting_positive, FIELD(time_slice), "30", .unit = "sec"},
    {"TopologyPlugin", &setting_choice, FIELD(topology.type), "topology/none", topology_type_words},
    {"PreemptExemptTime", &setting_seconds, FIELD(preempt_exempt_time)},
    {"PreemptType", &setting_choice, FIELD(preempt_type), "preempt/none", preempt_type_words},
    {"PreemptMode", &preempt_mode_type, FIELD(preempt_mode), "OFF", preempt_mode_words},
    {"DependencyParameters", &setting_options, FIELD(dependency_parameters), .words = dependency_options},
    {"FederationParameters", &setting_options, FIELD(federation_parameters), .words = federation_options},
    {"GresTypes", &setting_text, FIELD(gres_types)},
    {"Licenses", &setting_text, FIELD(licenses)},

    /* Accounting */
    {"AccountingStorageType", &setting_fixed, .fallback = "accounting_storage/slurmdbd"},
    {"AccountingStorageTRES", &setting_text, FIELD(accounting_tres)},
    {"AccountingStorageEnforce", &setting_choices, FIELD(enforce), .words = enforce_flags},
    {"PrivateData", &setting_choices, FIELD(private_data), .words = private_flags},
    {"TrackWCKey", &setting_flag, FIELD(track_wckey)},

    /* Priority */
    {"PriorityType", &setting_choice, FIELD(priority.type), "priority/basic", priority_types},
    {"PriorityFlags", &setting_choices, FIELD(priority.flags), .words = priority_flags},
    {"PriorityDecayHalfLife", &setting_seconds, FIELD(priority.decay_half_life), "7-0"},
    {"PriorityCalcPeriod", &setting_seconds, FIELD(priority.calc_period), "5"},
    {"PriorityMaxAge", &setting_seconds, FIELD(priority.max_age), "7-0"},
    {"PriorityUsageResetPeriod", &setting_choice, FIELD(priority.usage_reset), "NONE", usage_resets},
    {"PriorityFavorSmall", &setting_flag, FIELD(priority.favor_small)},
    {"FairShareDampeningFactor", &setting_positive, FIELD(priority.dampening_factor), "1"},
    {"PriorityWeightAge", &setting_number, FIELD(priority.weight_age)},
    {"PriorityWeightAssoc", &setting_number, FIELD(priority.weight_assoc)},
    {"PriorityWeightFairShare", &setting_number, FIELD(priority.weight_fairshare)},
    {"PriorityWeightJobSize", &setting_number, FIELD(priority.weight_job_size)},
    {"PriorityWeightPartition", &setting_number, FIELD(priority.weight_partition)},
    {"PriorityWeightQOS", &setting_number, FIELD(priority.weight_qos)},
    {"PriorityWeightTRES", &setting_weights, FIELD(priority.weight_tres)},
    {0},
};
