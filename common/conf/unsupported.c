#include "common/conf/unsupported.h"

#include "common/conf/cgroup.h"
#include "common/conf/conf.h"
#include "common/conf/dbd.h"
#include "common/conf/gres.h"

#define ON_THE_BUS "the daemons meet on the bus"
#define IN_SYSLOG "the daemons log to syslog, and in detail with -v"
#define NO_POWER "Skerry does not manage power"
#define NO_CRAY "remove it: Skerry does not drive Cray's hardware"
#define NO_MEMORY_POLLING "limit memory with TaskPlugin=task/cgroup and ConstrainRAMSpace=yes instead"
#define NO_CPU_BIND "give the whole cluster one binding in TaskPluginParam instead"
#define NO_SHARED_GPUS "remove it: jobs get whole GPUs"

static const struct unsupported_names cluster_rows[] = {
    {UNSUPPORTED_OBSOLETE, "FastSchedule",
     "jobs are placed by what is configured; see SlurmdParameters=config_overrides"},
    {UNSUPPORTED_OBSOLETE,
     "CacheGroups,CheckpointType,CryptoType,DefaultStorageHost,DefaultStorageLoc,DefaultStoragePass,"
     "DefaultStoragePort,DefaultStorageType,DefaultStorageUser,AccountingStorageLoc,AccountingStoreJobComment,"
     "AcctGatherInfinibandType,JobAcctType,JobCheckpointDir,JobCredentialPrivateKey,JobCredentialPublicCertificate,"
     "KeepAliveTime,Layouts,MsgAggregationParams,SchedulerAuth,SchedulerPort,SchedulerRootFilter"},

    {UNSUPPORTED_NEEDLESS,
     "SlurmctldAddr,SlurmctldPort,SlurmdPort,ControlAddr,BackupAddr,AccountingStorageHost,"
     "AccountingStorageBackupHost,AccountingStoragePort,AccountingStorageUser,AccountingStoragePass,"
     "AccountingStorageParameters,CommunicationParameters,RoutePlugin,TreeWidth,TCPTimeout,EpilogMsgTime,MaxDBDMsgs",
     ON_THE_BUS},
    {UNSUPPORTED_NEEDLESS,
     "SlurmctldDebug,SlurmctldLogFile,SlurmctldSyslogDebug,SlurmdDebug,SlurmdLogFile,SlurmdSyslogDebug,"
     "SlurmSchedLogFile,SlurmSchedLogLevel,DebugFlags,LogTimeFormat",
     IN_SYSLOG},
    {UNSUPPORTED_NEEDLESS,
     "SlurmctldPidFile,SlurmdPidFile,PluginDir,SlurmdUser,CredType,HashPlugin,LaunchType,GroupUpdateForce,"
     "GroupUpdateTime,BatchStartTimeout,EioTimeout,MaxNodeCount,CompleteWait,SlurmctldTimeout"},

    {UNSUPPORTED_LACKING,
     "SuspendProgram,SuspendTime,SuspendTimeout,SuspendRate,SuspendExcNodes,SuspendExcParts,SuspendExcStates,"
     "ResumeProgram,ResumeFailProgram,ResumeRate,ResumeTimeout,RebootProgram,PowerParameters,CpuFreqGovernors",
     NO_POWER},
    {UNSUPPORTED_LACKING,
     "AcctGatherNodeFreq,AcctGatherEnergyType,AcctGatherInterconnectType,AcctGatherFilesystemType,"
     "AcctGatherProfileType,ExtSensorsFreq,ExtSensorsType",
     "only the use of CPUs, memory and disks is measured"},
    {UNSUPPORTED_LACKING,
     "AllowSpecResourcesUsage,AuthAltTypes,AuthAltParameters,BcastExclude,CertmgrParameters,CertmgrType,"
     "CoreSpecPlugin,DataParserParameters,MpiParams,ScronParameters",
     "what it would allow is refused"},
    {UNSUPPORTED_LACKING,
     "CliFilterParameters,JobCompHost,JobCompParams,JobCompPass,JobCompPort,JobCompUser,MCSParameters,PrEpParameters,"
     "PriorityParameters,PrioritySiteFactorParameters,SwitchParameters,TLSParameters",
     "it is for a plugin that Skerry lacks"},
    {UNSUPPORTED_LACKING, "VSizeFactor", "it acts only with JobAcctGatherParams=OverMemoryKill"},
    {UNSUPPORTED_LACKING, "UnkillableStepProgram", "the node is drained, which strigger can report"},
    {UNSUPPORTED_LACKING, "SlurmctldPrimaryOffProg,SlurmctldPrimaryOnProg",
     "a controller has no address to move, and strigger can report a takeover"},
    {UNSUPPORTED_LACKING, "MaxBatchRequeue", "a job that keeps failing waits longer each time"},
    {UNSUPPORTED_LACKING, "TopologyParam,X11Parameters"},

    {UNSUPPORTED_UNSAFE, "NodeName,NodeSet,DownNodes,FrontendName,PartitionName,SwitchName",
     "it works only as the first key of its line"},
    {UNSUPPORTED_UNSAFE, "JobContainerType,ChosLoc", "for a private /tmp, use JobPrivateTmpDir"},
    {UNSUPPORTED_UNSAFE, "MCSPlugin", "to keep users apart, use ExclusiveUser and PrivateData"},
    {UNSUPPORTED_UNSAFE, "UsePAM", "jobs do not pass through PAM; set their limits in the unit of skerry-noded"},
    {UNSUPPORTED_UNSAFE, "CliFilterPlugins,PrioritySiteFactorPlugin", "put its rules in job_submit.lua"},
    {UNSUPPORTED_UNSAFE, "AccountingStorageExternalHost", "feed that database from sacct or a JobCompLoc script"},
    {UNSUPPORTED_UNSAFE, "CpuFreqDef,GpuFreqDef,PowerPlugin", "set frequencies and power caps in Prolog"},
    {UNSUPPORTED_UNSAFE, "MemLimitEnforce", NO_MEMORY_POLLING},
    {UNSUPPORTED_UNSAFE, "NodeFeaturesPlugins", "give each node fixed Features"},
    {UNSUPPORTED_UNSAFE, "PrEpPlugins", "use Prolog and Epilog", .idle_values = "script"},
    {UNSUPPORTED_UNSAFE, "PrologTimeout,EpilogTimeout", "give both one limit in PrologEpilogTimeout"},
    {UNSUPPORTED_UNSAFE, "PropagatePrioProcess", "tasks have the nice value of skerry-noded; change it in TaskProlog"},
    {UNSUPPORTED_UNSAFE, "ResvEpilog,ResvProlog", "run the program from a job in the reservation, or from cron"},
    {UNSUPPORTED_UNSAFE, "SallocDefaultCommand", "use LaunchParameters=use_interactive_step"},
    {UNSUPPORTED_UNSAFE, "SlurmctldPlugstack", "remove it: only nonstop is built in", .idle_values = "none,nonstop"},
    {UNSUPPORTED_UNSAFE, "SwitchType", "set the network up for each job in Prolog", .idle_values = "none,generic"},
    {UNSUPPORTED_UNSAFE, "TLSType", "remove it, and keep the site's bus on a network that you trust"},

    {UNSUPPORTED_LACKING, "nosteps", "steps are always recorded; see PurgeStepAfter", "AccountingStorageEnforce"},
    {UNSUPPORTED_UNSAFE, "nojobs", "jobs are always recorded; hide them with PrivateData", "AccountingStorageEnforce"},
    {UNSUPPORTED_ALWAYS, "job_comment", .key = "AccountingStoreFlags"},
    {UNSUPPORTED_LACKING, "job_env,job_extra,job_script,no_stdio", .key = "AccountingStoreFlags"},
    {UNSUPPORTED_NEEDLESS, "cred_expire,ttl,use_client_ids", .key = "AuthInfo"},
    {UNSUPPORTED_LACKING, "Compression", .key = "BcastParameters"},
    {UNSUPPORTED_UNSAFE, "DestDir,send_libs", "have jobs give sbcast whole paths and each file", "BcastParameters"},
    {UNSUPPORTED_LACKING, "Compression", .key = "SbcastParameters"},
    {UNSUPPORTED_UNSAFE, "DestDir,send_libs", "have jobs give sbcast whole paths and each file", "SbcastParameters"},
    {UNSUPPORTED_UNSAFE, "burst_buffer/cray,burst_buffer/generic,burst_buffer/lua", "use burst_buffer/datawarp",
     "BurstBufferType"},
    {UNSUPPORTED_LACKING, "disable_remote_singleton,max_depend_depth", .key = "DependencyParameters"},
    {UNSUPPORTED_LACKING, "mps,shard", "jobs get whole GPUs, and no node's Gres may have these", "GresTypes"},
    {UNSUPPORTED_LACKING, "energy,filesystem,network", .key = "JobAcctGatherFrequency"},
    {UNSUPPORTED_ALWAYS, "NoOverMemoryKill,DisableGPUAcct", .key = "JobAcctGatherParams"},
    {UNSUPPORTED_LACKING, "NoShared,NoShare,UsePss", "memory is measured as RSS", "JobAcctGatherParams"},
    {UNSUPPORTED_UNSAFE, "OverMemoryKill", NO_MEMORY_POLLING, "JobAcctGatherParams"},
    {UNSUPPORTED_LACKING, "jobcomp/filetxt,jobcomp/mysql,jobcomp/slurmdbd", "sacct has the same records",
     "JobCompType"},
    {UNSUPPORTED_UNSAFE, "jobcomp/elasticsearch,jobcomp/kafka,jobcomp/lua", "send the records from a jobcomp/script",
     "JobCompType"},
    {UNSUPPORTED_ALWAYS, "disable_send_gids", .key = "LaunchParameters"},
    {UNSUPPORTED_LACKING,
     "batch_step_set_cpu_freq,lustre_no_flush,mem_sort,mpir_use_nodeaddr,send_gids,slurmstepd_memlock,"
     "slurmstepd_memlock_all,test_exec",
     .key = "LaunchParameters"},
    {UNSUPPORTED_UNSAFE, "cray_net_exclusive", NO_CRAY, "LaunchParameters"},
    {UNSUPPORTED_UNSAFE, "enable_nss_slurm", "let each node look its users up", "LaunchParameters"},
    {UNSUPPORTED_UNSAFE, "ulimit_pam_adopt", "limit logins with pam_limits", "LaunchParameters"},
    {UNSUPPORTED_ALWAYS, "none,pmix,pmix_v2,pmix_v3,pmix_v4,pmix_v5,openmpi", .key = "MpiDefault"},
    {UNSUPPORTED_LACKING, "pmi2", "every step is offered PMIx and PMI-1", "MpiDefault"},
    {UNSUPPORTED_UNSAFE, "cray_shasta", "use pmix", "MpiDefault"},
    {UNSUPPORTED_UNSAFE, "PRIORITY", "let QOS or partitions say who preempts whom", "PreemptMode"},
    {UNSUPPORTED_ALWAYS, "youngest_first", .key = "PreemptParameters"},
    {UNSUPPORTED_LACKING, "reclaim_licenses,reorder_count,strict_order", .key = "PreemptParameters"},
    {UNSUPPORTED_UNSAFE, "min_exempt_priority,suspend_grace_time", "protect jobs by their QOS, or PreemptExemptTime",
     "PreemptParameters"},
    {UNSUPPORTED_LACKING, "CALCULATE_RUNNING,INCR_ONLY", .key = "PriorityFlags"},
    {UNSUPPORTED_UNSAFE, "MAX_TRES_GRES", "use MAX_TRES", "PriorityFlags"},
    {UNSUPPORTED_UNSAFE, "NOW", "use sacctmgr modify account set RawUsage=0", "PriorityUsageResetPeriod"},
    {UNSUPPORTED_LACKING, "cloud", NO_POWER, "PrivateData"},
    {UNSUPPORTED_UNSAFE, "proctrack/cray_aries", NO_CRAY, "ProctrackType"},
    {UNSUPPORTED_LACKING, "DeferBatch", "each step waits for the prologs of its own nodes", "PrologFlags"},
    {UNSUPPORTED_UNSAFE, "ForceRequeueOnFail,RunInJob",
     "remove it: a prolog runs outside the job, which is requeued only if it allows that", "PrologFlags"},
    {UNSUPPORTED_LACKING, "KeepPowerSaveSettings", NO_POWER, "ReconfigFlags"},
    {UNSUPPORTED_ALWAYS,
     "bf_continue,disable_user_top,enable_hetero_steps,enable_hetjob_steps,no_env_cache,nohold_on_prolog_fail,"
     "preempt_youngest_first,salloc_wait_nodes,sbatch_wait_nodes",
     .key = "SchedulerParameters"},
    {UNSUPPORTED_NEEDLESS,
     "batch_sched_delay,bf_interval,bf_max_job_start,bf_max_time,bf_node_space_size,bf_resolution,bf_window_linear,"
     "bf_yield_interval,bf_yield_rpc_cnt,bf_yield_sleep,build_queue_timeout,correspond_after_task_cnt,defer,"
     "defer_batch,enable_job_state_cache,inventory_interval,max_rpc_cnt,max_sched_time,partition_job_depth,"
     "sched_interval,sched_max_job_start,sched_min_interval,step_retry_count,step_retry_time",
     "the scheduler runs at each event", "SchedulerParameters"},
    {UNSUPPORTED_LACKING,
     "allow_zero_lic,assoc_limit_continue,assoc_limit_stop,bb_array_stage_cnt,bf_allow_magnetic_slot,bf_busy_nodes,"
     "bf_hetjob_immediate,bf_hetjob_prio,bf_ignore_newly_avail_nodes,bf_job_part_count_reserve,bf_licenses,"
     "bf_one_resv_per_job,bf_running_job_reserve,bf_topopt_enable,bf_topopt_iterations,delay_boot,enable_user_top,"
     "extra_constraints,ignore_constraint_validation,Ignore_NUMA,ignore_prefer_validation,max_depend_depth,"
     "max_submit_line_size,no_backup_scheduling,pack_serial_at_end,permit_job_expansion,preempt_reorder_count,"
     "preempt_strict_order,reduce_completing_frag,requeue_delay,requeue_on_resume_failure,requeue_setup_env_fail,"
     "spec_cores_first",
     .key = "SchedulerParameters"},
    {UNSUPPORTED_UNSAFE, "default_gbytes", "remove it, and have jobs give sizes a unit", "SchedulerParameters"},
    {UNSUPPORTED_UNSAFE,
     "disable_hetero_steps,disable_hetjob_steps,disable_job_shrink,time_min_as_soft_limit,whole_hetjob,whole_pack",
     "remove it, if jobs may do without that rule", "SchedulerParameters"},
    {UNSUPPORTED_UNSAFE, "select/cray_aries", "use select/cons_tres or select/linear", "SelectType"},
    {UNSUPPORTED_ALWAYS, "CR_CORE_DEFAULT_DIST_BLOCK", .key = "SelectTypeParameters"},
    {UNSUPPORTED_LACKING,
     "LL_SHARED_GRES,MULTIPLE_SHARING_GRES_PJ,ONE_TASK_PER_SHARING_GRES,OTHER_CONS_RES,OTHER_CONS_TRES",
     .key = "SelectTypeParameters"},
    {UNSUPPORTED_UNSAFE, "ENFORCE_BINDING_GRES", "remove it: GPUs are not tied to cores", "SelectTypeParameters"},
    {UNSUPPORTED_LACKING,
     "allow_user_triggers,cloud_dns,cloud_reg_addrs,conmgr_max_connections,conmgr_threads,conmgr_use_poll,"
     "conmgr_connect_timeout,conmgr_read_timeout,conmgr_wait_write_delay,conmgr_write_timeout,"
     "enable_job_state_cache,enable_rpc_queue,enable_stepmgr,idle_on_node_suspend,max_dbd_msg_action,"
     "max_powered_nodes,no_quick_restart,power_save_interval,power_save_min_interval,reboot_from_controller,"
     "rl_bucket_size,rl_enable,rl_log_freq,rl_refill_period,rl_refill_rate,rl_table_size,user_resv_delete,"
     "validate_nodeaddr_threads",
     .key = "SlurmctldParameters"},
    {UNSUPPORTED_ALWAYS, "enable_configless", .key = "SlurmctldParameters"},
    {UNSUPPORTED_UNSAFE, "disable_triggers", "remove it, if triggers may run", "SlurmctldParameters"},
    {UNSUPPORTED_UNSAFE, "node_reg_mem_percent", "lower RealMemory to what nodes report", "SlurmctldParameters"},
    {UNSUPPORTED_LACKING,
     "allow_ecores,conmgr_max_connections,conmgr_threads,conmgr_use_poll,conmgr_connect_timeout,conmgr_read_timeout,"
     "conmgr_wait_write_delay,conmgr_write_timeout,contain_spank,l3cache_as_socket,numa_node_as_socket,"
     "shutdown_on_reboot",
     .key = "SlurmdParameters"},
    {UNSUPPORTED_UNSAFE, "task/cray_aries", NO_CRAY, "TaskPlugin"},
    {UNSUPPORTED_ALWAYS, "Sched", .key = "TaskPluginParam"},
    {UNSUPPORTED_LACKING, "Cpusets,SlurmdOffSpec,SlurmdSpecOverride,Verbose", .key = "TaskPluginParam"},
    {UNSUPPORTED_UNSAFE, "Autobind,Boards", "name Sockets, Cores, Threads or None instead", "TaskPluginParam"},
    {UNSUPPORTED_UNSAFE, "OOMKillStep", "use KillOnBadExit=1", "TaskPluginParam"},
    {UNSUPPORTED_LACKING, "topology/hypercube,topology/node_rank", .key = "TopologyPlugin"},
    {UNSUPPORTED_UNSAFE, "topology/block", "describe the blocks as leaves of topology/tree", "TopologyPlugin"},
    {0},
};

static const struct unsupported_names node_rows[] = {
    {UNSUPPORTED_NEEDLESS, "Port,BcastAddr", ON_THE_BUS},
    {UNSUPPORTED_UNSAFE, "CoreSpecCount,RestrictedCoresPerGPU", "keep CPUs from jobs with MaxCPUsPerNode instead"},
    {UNSUPPORTED_UNSAFE, "CpuSpecList", "keep CPUs from jobs with MaxCPUsPerNode instead", .idle_values = ""},
    {UNSUPPORTED_UNSAFE, "CpuBind", NO_CPU_BIND, .idle_values = "off"},
    {UNSUPPORTED_UNSAFE, "CLOUD", "remove it, and keep the node running", "State"},
    {0},
};

static const struct unsupported_names partition_rows[] = {
    {UNSUPPORTED_LACKING, "PowerDownOnIdle,ResumeTimeout,SuspendTime,SuspendTimeout", NO_POWER},
    {UNSUPPORTED_UNSAFE, "CpuBind", NO_CPU_BIND, .idle_values = "off"},
    {UNSUPPORTED_UNSAFE, "ExclusiveTopo", "use OverSubscribe=EXCLUSIVE or ExclusiveUser"},
    {UNSUPPORTED_UNSAFE, "MaxCPUsPerSocket", "use MaxCPUsPerNode", .idle_values = "UNLIMITED,INFINITE"},
    {UNSUPPORTED_UNSAFE, "SelectTypeParameters", "set it for the whole cluster"},
    {UNSUPPORTED_UNSAFE, "PRIORITY", "let QOS or partitions say who preempts whom", "PreemptMode"},
    {0},
};

static const struct unsupported_names frontend_rows[] = {
    {UNSUPPORTED_OBSOLETE, "FrontendName,FrontendAddr,Port,Reason,State"},
    {UNSUPPORTED_UNSAFE, "AllowGroups,AllowUsers,DenyGroups,DenyUsers", "give the partitions AllowGroups instead",
     .idle_values = ""},
    {0},
};

static const struct unsupported_names cgroup_rows[] = {
    {UNSUPPORTED_OBSOLETE, "AllowedDevicesFile,CgroupReleaseAgentDir"},
    {UNSUPPORTED_NEEDLESS,
     "CgroupAutomount,CgroupMountpoint,EnableControllers,EnableExtraControllers,IgnoreSystemd,"
     "IgnoreSystemdOnFailure,SystemdTimeout",
     "the hierarchies are found where they are mounted"},
    {UNSUPPORTED_LACKING, "AllowedKmemSpace,MaxKmemPercent,MinKmemSpace", "it acts only with ConstrainKmemSpace"},
    {UNSUPPORTED_LACKING, "MemorySwappiness", "ConstrainSwapSpace bounds swap", .idle_values = ""},
    {UNSUPPORTED_UNSAFE, "ConstrainKmemSpace", "use ConstrainRAMSpace, which counts the kernel's memory too"},
    {UNSUPPORTED_UNSAFE, "MaxRAMPercent,MaxSwapPercent", "keep memory from jobs with MemSpecLimit instead",
     .idle_values = "100,100.0"},
    {UNSUPPORTED_UNSAFE, "SignalChildrenProcesses", "have jobs ask for it with scancel --full"},
    {UNSUPPORTED_UNSAFE, "TaskAffinity", "add task/affinity to TaskPlugin"},
    {UNSUPPORTED_UNSAFE, "disabled", "take task/cgroup and proctrack/cgroup out of slurm.conf instead", "CgroupPlugin"},
    {0},
};

static const struct unsupported_names device_rows[] = {
    {UNSUPPORTED_LACKING, "Cores,CPUs,Link,Links", "GPUs are not tied to cores, or to one another", .idle_values = ""},
    {UNSUPPORTED_UNSAFE, "MultipleFiles", "give each device one File"},
    {UNSUPPORTED_LACKING, "nrt,nvidia,nvml,oneapi,rsmi", "slurm.conf counts the devices, and File lists them",
     "AutoDetect"},
    {UNSUPPORTED_ALWAYS, "CountOnly,nvidia_gpu_env", .key = "Flags"},
    {UNSUPPORTED_UNSAFE, "amd_gpu_env,intel_gpu_env,no_gpu_env,opencl_env",
     "set and unset the variables that name a job's GPUs in TaskProlog", "Flags"},
    {UNSUPPORTED_UNSAFE, "explicit", "remove it: an exclusive job gets all of its nodes' resources", "Flags"},
    {UNSUPPORTED_UNSAFE, "all_sharing,one_sharing", NO_SHARED_GPUS, "Flags"},
    {UNSUPPORTED_UNSAFE, "mps,shard", NO_SHARED_GPUS, "Name"},
    {0},
};

static const struct unsupported_names dbd_rows[] = {
    {UNSUPPORTED_NEEDLESS,
     "AuthInfo,AuthType,CommunicationParameters,DbdAddr,DbdBackupHost,DbdHost,DbdPort,MessageTimeout,TCPTimeout",
     ON_THE_BUS},
    {UNSUPPORTED_NEEDLESS, "DebugFlags,DebugLevel,DebugLevelSyslog,LogFile,LogTimeFormat", IN_SYSLOG},
    {UNSUPPORTED_NEEDLESS, "CommitDelay,HashPlugin,MaxPurgeLimit,PidFile,PluginDir,StorageType"},
    {UNSUPPORTED_LACKING,
     "ArchiveDir,ArchiveEvents,ArchiveJobs,ArchiveResvs,ArchiveScript,ArchiveSteps,ArchiveSuspend,ArchiveTXN,"
     "ArchiveUsage",
     "nothing is archived, so what is to be archived must not be purged"},
    {UNSUPPORTED_LACKING, "PurgeResvAfter,PurgeSuspendAfter,PurgeTXNAfter,PurgeUsageAfter", "these records are kept"},
    {UNSUPPORTED_LACKING, "StorageBackupHost", "list both hosts in StorageHost"},
    {UNSUPPORTED_LACKING, "TrackWCKey", "each cluster's slurm.conf decides"},
    {UNSUPPORTED_LACKING, "AllowNoDefAcct,AllResourcesAbsolute,AuthAltParameters,AuthAltTypes,MaxQueryTimeRange,"
                          "TLSParameters,TrackSlurmctldDown"},
    {UNSUPPORTED_LACKING, "cloud", NO_POWER, "PrivateData"},
    {UNSUPPORTED_UNSAFE, "DefaultQOS", "set it on each cluster with sacctmgr", .idle_values = "normal"},
    {UNSUPPORTED_UNSAFE, "DisableCoordDBD", "remove the coordinators with sacctmgr"},
    {UNSUPPORTED_UNSAFE, "StorageParameters", "give skerry-dbd PGSSLMODE and libpq's other variables instead"},
    {UNSUPPORTED_UNSAFE, "TLSType", "remove it, and keep the site's bus on a network that you trust"},
    {0},
};

static const struct unsupported_names buffer_rows[] = {
    {UNSUPPORTED_NEEDLESS, "GetSysState,GetSysStatus,PollInterval,ValidateTimeout"},
    {UNSUPPORTED_UNSAFE, "CreateBuffer,DestroyBuffer,StartStageIn,StartStageOut,StopStageIn,StopStageOut",
     "remove it: nodes make, fill and delete the buffers in Directory"},
    {UNSUPPORTED_UNSAFE, "Directive,Pools", "remove it: jobs write #DW or #BB, and there is one pool"},
    {UNSUPPORTED_LACKING, "EmulateCray,SetExecHost,TeardownFailure", .key = "Flags"},
    {0},
};

static const struct unsupported_names switch_rows[] = {
    {UNSUPPORTED_LACKING, "LinkSpeed"},
    {0},
};

static const struct unsupported_names nonstop_rows[] = {
    {UNSUPPORTED_NEEDLESS, "ReadTimeout,WriteTimeout", "snonstop goes through fedd"},
    {0},
};

const struct unsupported_place unsupported_places[] = {
    {"slurm.conf", conf_settings, cluster_rows},
    {"NodeName lines", node_settings, node_rows},
    {"PartitionName lines", partition_settings, partition_rows},
    {"FrontendName lines", frontend_settings, frontend_rows},
    {"cgroup.conf", cgroup_settings, cgroup_rows},
    {"gres.conf", device_settings, device_rows},
    {"slurmdbd.conf", dbd_settings, dbd_rows},
    {"burst_buffer.conf", buffer_settings, buffer_rows},
    {"topology.conf", switch_settings, switch_rows},
    {"nonstop.conf", nonstop_settings, nonstop_rows},
    {0},
};
