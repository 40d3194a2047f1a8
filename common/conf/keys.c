/* The key table of slurm.conf. A key that has no row here is reported: see unsupported.c. */
#include "common/conf/conf.h"
#include "common/text/indexset.h"

#include <string.h>

static const struct setting_word health_check_words[] = {
    {"ANY", CHECK_ANY_STATE},
    {"IDLE", CHECK_IDLE | CHECK_DRAINED_IDLE},
    {"NONDRAINED_IDLE", CHECK_IDLE},
    {"MIXED", CHECK_MIXED},
    {"ALLOC", CHECK_ALLOCATED},
    {"CYCLE", CHECK_IN_TURN},
    {0},
};

static const struct setting_word return_words[] = {
    {"0", RETURN_NEVER}, {"1", RETURN_AFTER_SILENCE}, {"2", RETURN_AFTER_RESTART}, {0}};

static const struct setting_word node_options[] = {{"config_overrides"}, {0}};

static const struct setting_word reconfigure_words[] = {
    {"KeepPartInfo", KEEP_PARTITION_EDITS}, {"KeepPartState", KEEP_PARTITION_STATES}, {0}};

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

SETTING_PARSER(parse_exit_codes)
{
    struct exit_codes codes = {*text ? arena_strdup(pool, text) : NULL};
    g_autoptr(bitmap) listed = *text ? indexset_parse(text, G_N_ELEMENTS(codes.has), err) : bitmap_new(1);

    if (!listed)
        return false;
    EACH_BIT (code, listed)
        codes.has[code] = true;
    *(struct exit_codes *)field = codes;
    return true;
}

SETTING_FORMATTER(format_exit_codes)
{
    return setting_text.format(row, &((const struct exit_codes *)field)->text);
}

static const struct setting_type exit_codes_type = {parse_exit_codes, format_exit_codes};

static const struct setting_word select_types[] = {
    {"select/cons_tres", SELECT_CONS_TRES},
    {"select/cons_res", SELECT_CONS_TRES},
    {"select/linear", SELECT_LINEAR},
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
    {"CR_ONE_TASK_PER_CORE", SELECT_ONE_TASK_PER_CORE},
    {"CR_PACK_NODES", SELECT_PACK_NODES},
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
    {"0", 0},
    {0},
};

const struct setting_word conf_private_flags[] = {
    {"none", 0},
    {"accounts", PRIVATE_ACCOUNTS},
    {"events", PRIVATE_EVENTS},
    {"jobs", PRIVATE_JOBS},
    {"nodes", PRIVATE_NODES},
    {"partitions", PRIVATE_PARTITIONS},
    {"reservations", PRIVATE_RESERVATIONS},
    {"usage", PRIVATE_USAGE},
    {"users", PRIVATE_USERS},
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
    {"DEPTH_OBLIVIOUS", PRIORITY_DEPTH_OBLIVIOUS | PRIORITY_NO_FAIR_TREE},
    {0},
};

static const struct setting_word usage_resets[] = {
    {"NONE", USAGE_RESET_NONE},
    {"DAILY", USAGE_RESET_DAILY},
    {"WEEKLY", USAGE_RESET_WEEKLY},
    {"MONTHLY", USAGE_RESET_MONTHLY},
    {"QUARTERLY", USAGE_RESET_QUARTERLY},
    {"YEARLY", USAGE_RESET_YEARLY},
    {0},
};

/* The options that have an effect, in the lists that may hold any. */
static const struct setting_word auth_options[] = {{"socket"}, {0}};
static const struct setting_word dependency_options[] = {{"kill_invalid_depend"}, {0}};
static const struct setting_word federation_options[] = {{"fed_display"}, {0}};
static const struct setting_word controller_options[] = {{"preempt_send_user_signal"}, {0}};
static const struct setting_word preempt_options[] = {{"send_user_signal"}, {0}};
static const struct setting_word launch_options[] = {{"use_interactive_step"}, {0}};

#define FIELD(member) offsetof(struct conf, member)

const struct setting conf_settings[] = {
    {"ClusterName", &setting_name, FIELD(cluster_name), .help = "The only key that must be set"},
    {"SiteName", &setting_name, FIELD(site_name), "local",
     .help = "The clusters of a site share one munge key, their users and a bus"},

    /* Daemons */
    {"FeddHost", &setting_text, FIELD(fedd_host), "localhost", .help = "Where commands reach `skerry-fedd`"},
    {"FeddPort", &setting_port, FIELD(fedd_port), "6816", .help = "Its port"},
    {"RelayHost", &setting_text, FIELD(relay_host),
     .help = "Where `skerry-fedd` relays the input and output of steps at other [sites](sites.md)"},
    {"RelayPort", &setting_port, FIELD(relay_port), "6815", .help = "The relay's port"},
    {"MetricsHost", &setting_text, FIELD(metrics_host), "localhost",
     .help = "The addresses at which `skerry-fedd` serves [metrics](monitoring.md)"},
    {"MetricsPort", &setting_port, FIELD(metrics_port), .help = "Their port; without it there are none"},
    {"BusHost", &setting_text, FIELD(bus_host), "localhost", .help = "Where daemons reach `nats-server`"},
    {"BusPort", &setting_port, FIELD(bus_port), "4222", .help = "Its port"},
    {"BusRoutePort", &setting_port, FIELD(bus_route_port), "6222", .help = "Where the bus's servers reach one another"},
    {"BusLogins", &setting_text, FIELD(bus_logins), "/etc/slurm/bus",
     .help = "The folder with a login file for each kind of daemon"},
    {"SlurmctldHost", &controller_type, FIELD(controllers), .alias = "ControlMachine",
     .help = "The primary controller's host; on a second line, the backup's"},
    {"BackupController", &setting_text, FIELD(controllers[CONTROLLER_BACKUP]), .help = "The backup's host"},
    {"SlurmUser", &setting_text, FIELD(slurm_user), "root",
     .help = "Who `skerry-ctld` and `skerry-fedd` run as; an administrator"},
    {"AuthType", &setting_fixed, .fallback = "auth/munge", .help = "Always munge"},
    {"AuthInfo", &setting_options, FIELD(auth_info), .words = auth_options,
     .help = "`socket=PATH`, for a `munged` that is not at its usual place"},
    {"StateSaveLocation", &setting_text, FIELD(state_save_location), "/var/spool/skerry/ctld",
     .help = "The controller's store"},
    {"SlurmdSpoolDir", &setting_text, FIELD(spool_dir), "/var/spool/skerry/noded",
     .help = "A node's scripts and results"},
    {"EmulateNodes", &setting_flag, FIELD(emulate_nodes),
     .help = "Whether one `skerry-noded` stands in for every node"},
    {"MessageTimeout", &setting_positive, FIELD(message_timeout), "10", .unit = "sec",
     .help = "How long a command keeps trying, through restarts of the daemons"},
    {"SlurmdTimeout", &setting_number, FIELD(node_timeout), "300", .unit = "sec",
     .help = "How long a node may be silent before it is down; 0 is for ever"},
    {"ReconfigFlags", &setting_choices, FIELD(reconfigure_flags), .words = reconfigure_words,
     .help = "Which live changes to partitions outlast a reconfiguration"},

    /* Health of nodes */
    {"ReturnToService", &setting_choice, FIELD(return_to_service), "0", return_words,
     .help = "Which nodes that are down come back by themselves"},
    {"SlurmdParameters", &setting_options, FIELD(node_parameters), .words = node_options,
     .help = "Whether to trust the file over what nodes report"},
    {"TmpFS", &setting_text, FIELD(tmp_fs), "/tmp", .help = "The file system whose size is a node's `TmpDisk`"},
    {"HealthCheckProgram", &setting_text, FIELD(health_check.program),
     .help = "Runs on each node, as root, for at most a minute"},
    {"HealthCheckInterval", &setting_number, FIELD(health_check.interval), .unit = "sec",
     .help = "Between health checks; 0 is never"},
    {"HealthCheckNodeState", &setting_choices, FIELD(health_check.flags), "ANY", health_check_words,
     .help = "Which nodes are checked"},

    /* Jobs */
    {"FirstJobId", &setting_positive, FIELD(first_job_id), "1", .help = "The lowest job id"},
    {"JobIdsAwaitDbd", &setting_flag, FIELD(job_ids_await_dbd), "YES",
     .help = "Whether a controller with a new store takes no job until `skerry-dbd` has said which ids are used"},
    {"MaxJobId", &setting_positive, FIELD(max_job_id), "67043328", .help = "The highest"},
    {"MaxJobCount", &setting_positive, FIELD(max_job_count), "10000",
     .help = "Jobs that may be waiting or running at once"},
    {"MaxArraySize", &setting_number, FIELD(max_array_size), "1001",
     .help = "One more than the highest index in an array"},
    {"MaxStepCount", &setting_positive, FIELD(max_step_count), "40000", .help = "Steps in a job"},
    {"MinJobAge", &setting_number, FIELD(min_job_age), "300", .unit = "sec",
     .help = "How long `squeue` and `scontrol` still show a job that has ended"},
    {"InactiveLimit", &setting_number, FIELD(inactive_limit), "120", .unit = "sec",
     .help = "How long an allocation outlives the host of its `srun` or `salloc`"},
    {"KillWait", &setting_number, FIELD(kill_wait), "30", .unit = "sec", .help = "From SIGTERM to SIGKILL"},
    {"OverTimeLimit", &setting_limit, FIELD(over_time_limit), .unit = "min",
     .help = "How far a job may run past its time limit"},
    {"JobRequeue", &setting_flag, FIELD(job_requeue), "1",
     .help = "Whether batch jobs may be requeued unless they say otherwise"},
    {"RequeueExit", &exit_codes_type, FIELD(requeue_exit),
     .help = "Exit codes that requeue a batch job, such as `1-9,18`"},
    {"RequeueExitHold", &exit_codes_type, FIELD(requeue_exit_hold),
     .help = "Those that also hold it, as `SPECIAL_EXIT`"},
    {"JobFileAppend", &setting_flag, FIELD(launch.append),
     .help = "Whether output is added to files that exist, unless `--open-mode` says otherwise"},
    {"PropagateResourceLimits", &setting_choices, FIELD(launch.propagated_limits), "ALL", launch_limit_words,
     .help = "The submitter's limits that a job inherits, unless `--propagate` says otherwise"},
    {"PropagateResourceLimitsExcept", &setting_choices, FIELD(launch.withheld_limits), .words = launch_limit_words,
     .help = "Or else those that it does not"},
    {"MaxTasksPerNode", &setting_limit, FIELD(max_tasks_per_node), "UNLIMITED",
     .help = "The most tasks of a step on one node"},
    {"ResvOverRun", &setting_limit, FIELD(reservation_overrun), .unit = "min",
     .help = "How long a job may outlast its reservation"},
    {"WaitTime", &setting_number, FIELD(launch.wait_time), .unit = "sec", .help = "The default of `srun --wait`"},
    {"KillOnBadExit", &setting_flag, FIELD(kill_on_bad_exit), .help = "Whether one failed task ends its step"},
    {"DisableRootJobs", &setting_flag, FIELD(disable_root_jobs), .help = "Whether to refuse root's jobs"},
    {"PrologSlurmctld", &setting_text, FIELD(controller_prolog), .help = "Runs beside the controller before each job"},
    {"EpilogSlurmctld", &setting_text, FIELD(controller_epilog), .help = "Likewise, after it"},
    {"DiskQuotaProgram", &setting_text, FIELD(disk_quota_program), .help = "Reports disk quotas for `saccount_params`"},
    {"MailProg", &setting_text, FIELD(mail_program), .help = "Sends the mail that jobs ask for"},
    {"MailDomain", &setting_text, FIELD(mail_domain), .help = "Completes an address that is only a user's name"},

    /* A site's hooks */
    {"JobSubmitPlugins", &scripts_submit_plugins_type, FIELD(scripts),
     .help = "`lua` runs [job_submit.lua](hooks.md) for each job; with any other, the daemons do not start"},
    {"PlugStackConfig", &setting_text, FIELD(scripts.plugstack),
     .help = "In place of `plugstack.conf`. With a `required` plugin there, the daemons do not start"},
    {"JobSubmitTimeout", &setting_positive, FIELD(scripts.submit_timeout), "3", .unit = "sec",
     .help = "The longest that one call of that script may take"},
    {"JobCompType", &setting_choice, FIELD(scripts.completion_type), "jobcomp/none", scripts_completion_words,
     .help = "Whether a program is told of each job that ends"},
    {"JobCompLoc", &setting_text, FIELD(scripts.completion_script), .help = "That program"},
    {"BurstBufferType", &setting_choice, FIELD(buffers.type), "burst_buffer/none", buffer_type_words,
     .help = "Whether jobs may have [burst buffers](hooks.md#burst-buffers)"},

    /* Steps on nodes */
    {"ProctrackType", &setting_choice, FIELD(launch.tracking), "proctrack/linuxproc", launch_tracking_words,
     .help = "How a step's processes are found"},
    {"TaskPlugin", &setting_choices, FIELD(launch.task_plugins), .words = launch_task_plugin_words,
     .help = "Whether tasks are bound to CPUs, and `cgroup.conf` applies"},
    {"TaskPluginParam", &setting_options, FIELD(launch.task_parameters), .words = launch_binding_words,
     .help = "The default of `srun --cpu-bind`"},
    {"JobAcctGatherType", &setting_fixed, .fallback = "jobacct_gather/linux", .help = "Use is always measured"},
    {"JobAcctGatherFrequency", &launch_frequency_type, FIELD(launch.sample_period), "30",
     .help = "Seconds between measurements"},
    {"UnkillableStepTimeout", &setting_positive, FIELD(launch.unkillable_timeout), "60", .unit = "sec",
     .help = "How long a step may outlive SIGKILL before its node is drained"},
    {"Prolog", &setting_text, FIELD(launch.prolog), .help = "Runs as root on each node before a job"},
    {"Epilog", &setting_text, FIELD(launch.epilog), .help = "Likewise, after it"},
    {"TaskProlog", &setting_text, FIELD(launch.task_prolog), .help = "Runs as the user before each task"},
    {"TaskEpilog", &setting_text, FIELD(launch.task_epilog), .help = "Likewise, after it"},
    {"SrunProlog", &setting_text, FIELD(launch.srun_prolog), .help = "The default of `srun --prolog`"},
    {"SrunEpilog", &setting_text, FIELD(launch.srun_epilog), .help = "The default of `srun --epilog`"},
    {"PrologFlags", &setting_choices, FIELD(launch.prolog_flags), .words = launch_prolog_flag_words,
     .help = "With `Contain`, logins can join a job; with `Serial`, a node runs one `Prolog` or `Epilog` at a time"},
    {"PrologEpilogTimeout", &setting_positive, FIELD(launch.script_timeout), "600", .unit = "sec",
     .help = "How long those programs may take"},
    {"GetEnvTimeout", &setting_positive, FIELD(launch.login_timeout), "120", .unit = "sec",
     .help = "How long a login environment may take to load"},
    {"JobScratchDir", &setting_text, FIELD(launch.scratch_dir), .help = "Where each job gets a scratch folder"},
    {"JobPrivateTmpDir", &setting_text, FIELD(launch.private_tmp_dir),
     .help = "Where each job's private `/tmp` is kept"},
    {"LaunchParameters", &setting_options, FIELD(launch.parameters), .words = launch_options,
     .help = "Whether the shell of `salloc` runs on the job's first node"},
    {"InteractiveStepOptions", &setting_text, FIELD(launch.interactive_options),
     "--interactive --preserve-env --pty $SHELL", .help = "The arguments of the `srun` that starts it there"},
    {"SrunPortRange", &launch_port_range_type, FIELD(launch.srun_ports),
     .help = "The ports on which `srun` listens for its tasks"},
    {"JobUsageReport", &setting_flag, FIELD(launch.usage_report),
     .help = "Whether a job's output ends with what it used"},

    /* Scheduling */
    {"SchedulerType", &setting_choice, FIELD(scheduler_type), "sched/backfill", scheduler_types,
     .help = "Whether jobs may start out of turn"},
    {"SelectType", &setting_choice, FIELD(select_type), "select/cons_tres", select_types,
     .help = "Whether jobs share nodes"},
    {"SelectTypeParameters", &setting_choices, FIELD(select_parameters), "CR_CORE", select_parameters,
     .help = "What is shared out"},
    {"EnforcePartLimits", &setting_choice, FIELD(enforce_partition_limits), "NO", partition_limits,
     .help = "Whether to refuse a job that exceeds its partitions' limits, rather than keep it waiting"},
    {"DefMemPerCPU", &setting_memory_per_cpu, FIELD(default_memory), .help = "Memory for a job that asks for none"},
    {"DefMemPerNode", &setting_memory_per_node, FIELD(default_memory), .help = "Likewise"},
    {"DefMemPerGPU", &setting_memory_per_node, FIELD(gpu_defaults.memory),
     .help = "In place of both, for a job with GPUs"},
    {"DefCpuPerGPU", &setting_number, FIELD(gpu_defaults.cpus),
     .help = "CPUs for a job with neither `--cpus-per-task` nor `--cpus-per-gpu`"},
    {"MaxMemPerCPU", &setting_memory_per_cpu, FIELD(max_memory), .help = "The most memory that a job may have"},
    {"MaxMemPerNode", &setting_memory_per_node, FIELD(max_memory), .help = "Likewise"},
    {"SchedulerParameters", &scheduler_parameters_type, FIELD(scheduler), "", dependency_options,
     .help = "Bounds on backfill, arrays and scripts", .options = scheduler_parameters},
    {"SchedulerTimeSlice", &setting_positive, FIELD(time_slice), "30", .unit = "sec",
     .help = "How long each gang runs"},
    {"TopologyPlugin", &setting_choice, FIELD(topology.type), "topology/none", topology_type_words,
     .help = "How jobs are kept close together"},
    {"PreemptExemptTime", &setting_seconds, FIELD(preempt_exempt_time),
     .help = "How long a job runs before it can be preempted"},
    {"PreemptType", &setting_choice, FIELD(preempt_type), "preempt/none", preempt_type_words,
     .help = "Who may preempt whom"},
    {"PreemptMode", &preempt_mode_type, FIELD(preempt_mode), "OFF", preempt_mode_words,
     .help = "What becomes of a preempted job"},
    {"PreemptParameters", &setting_options, FIELD(preempt_parameters), .words = preempt_options,
     .help = "Whether a preempted job first gets its `--signal`"},
    {"SlurmctldParameters", &setting_options, FIELD(controller_parameters), .words = controller_options,
     .help = "Likewise"},
    {"DependencyParameters", &setting_options, FIELD(dependency_parameters), .words = dependency_options,
     .help = "Whether to cancel a job whose dependency can never be met"},
    {"FederationParameters", &setting_options, FIELD(federation_parameters), .words = federation_options,
     .help = "Whether commands show the whole federation"},
    {"GresTypes", &setting_text, FIELD(gres_types), .help = "The names of generic resources, such as `gpu`"},
    {"Licenses", &setting_text, FIELD(licenses), .help = "Licences and their counts, such as `matlab:2`"},

    /* Accounting */
    {"AccountingStorageType", &setting_fixed, .fallback = "accounting_storage/slurmdbd",
     .help = "Accounting is always on"},
    {"AccountingStorageTRES", &setting_text, FIELD(accounting_tres),
     .help = "Resources to account for besides the standard ones, such as `gres/gpu`"},
    {"AccountingStorageEnforce", &setting_choices, FIELD(enforce), .words = enforce_flags,
     .help = "Which [limits](account-limits.md) apply"},
    {"PrivateData", &setting_choices, FIELD(private_data), .words = conf_private_flags,
     .help = "What users may see only of their own"},
    {"TrackWCKey", &setting_flag, FIELD(track_wckey), .help = "Whether to record each job's wckey"},

    /* Priority */
    {"PriorityType", &setting_choice, FIELD(priority.type), "priority/basic", priority_types,
     .help = "Order of submission, or [weighted factors](fairshare.md)"},
    {"PriorityFlags", &setting_choices, FIELD(priority.flags), .words = priority_flags,
     .help = "Variants of the formulas"},
    {"PriorityDecayHalfLife", &setting_seconds, FIELD(priority.decay_half_life), "7-0",
     .help = "How fast past use fades; 0 is never"},
    {"PriorityCalcPeriod", &setting_seconds, FIELD(priority.calc_period), "5",
     .help = "How often priorities are worked out afresh"},
    {"PriorityMaxAge", &setting_seconds, FIELD(priority.max_age), "7-0", .help = "When the age factor reaches 1"},
    {"PriorityUsageResetPeriod", &setting_choice, FIELD(priority.usage_reset), "NONE", usage_resets,
     .help = "When past use is forgotten"},
    {"PriorityFavorSmall", &setting_flag, FIELD(priority.favor_small),
     .help = "Whether the size factor favours small jobs"},
    {"FairShareDampeningFactor", &setting_positive, FIELD(priority.dampening_factor), "1",
     .help = "Softens classic fairshare"},
    {"PriorityWeightAge", &setting_number, FIELD(priority.weight_age),
     .help = "The weight of a job's time in the queue"},
    {"PriorityWeightAssoc", &setting_number, FIELD(priority.weight_assoc), .help = "Of its association's priority"},
    {"PriorityWeightFairShare", &setting_number, FIELD(priority.weight_fairshare), .help = "Of its fairshare factor"},
    {"PriorityWeightJobSize", &setting_number, FIELD(priority.weight_job_size), .help = "Of its size"},
    {"PriorityWeightPartition", &setting_number, FIELD(priority.weight_partition),
     .help = "Of its partition's `PriorityJobFactor`"},
    {"PriorityWeightQOS", &setting_number, FIELD(priority.weight_qos), .help = "Of its QOS's priority"},
    {"PriorityWeightTRES", &setting_weights, FIELD(priority.weight_tres),
     .help = "Of each resource that it asks for, such as `CPU=1000,GRES/gpu=3000`"},
    {0},
};
