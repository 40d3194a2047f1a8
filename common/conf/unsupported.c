#include "common/conf/unsupported.h"

#include <string.h>

#include "common/text/list.h"

const struct unsupported_keys unsupported_keys[] = {
    {UNSUPPORTED_OBSOLETE, "FastSchedule",
     "jobs are placed by what is configured; see SlurmdParameters=config_overrides"},
    {UNSUPPORTED_OBSOLETE,
     "CacheGroups,CheckpointType,ChosLoc,CryptoType,DefaultStorageHost,DefaultStorageLoc,DefaultStoragePass,"
     "DefaultStoragePort,DefaultStorageType,DefaultStorageUser,AccountingStorageLoc,AccountingStoreJobComment,"
     "JobAcctType,JobCheckpointDir,JobCredentialPrivateKey,JobCredentialPublicCertificate,Layouts,MemLimitEnforce,"
     "MsgAggregationParams,SallocDefaultCommand,SchedulerAuth,SchedulerPort,SchedulerRootFilter,FrontendName,"
     "FrontendAddr"},

    {UNSUPPORTED_NEEDLESS,
     "SlurmctldAddr,SlurmctldPort,SlurmdPort,ControlAddr,BackupAddr,Port,BcastAddr,AccountingStorageHost,"
     "AccountingStorageBackupHost,AccountingStoragePort,AccountingStorageUser,AccountingStoragePass,"
     "AccountingStorageParameters,CommunicationParameters,RoutePlugin,TreeWidth,TCPTimeout,EpilogMsgTime,MaxDBDMsgs",
     "the daemons meet on the bus"},
    {UNSUPPORTED_NEEDLESS,
     "SlurmctldDebug,SlurmctldLogFile,SlurmctldSyslogDebug,SlurmdDebug,SlurmdLogFile,SlurmdSyslogDebug,"
     "SlurmSchedLogFile,SlurmSchedLogLevel,DebugFlags,LogTimeFormat",
     "the daemons log to syslog, and in detail with -v"},
    {UNSUPPORTED_NEEDLESS, "SlurmctldPidFile,SlurmdPidFile,PluginDir,SlurmdUser,CredType,LaunchType,PrEpPlugins,"
                           "GroupUpdateForce,GroupUpdateTime,BatchStartTimeout,EioTimeout,MaxNodeCount,CompleteWait"},

    {UNSUPPORTED_LACKING,
     "SuspendProgram,SuspendTime,SuspendTimeout,SuspendRate,SuspendExcNodes,SuspendExcParts,ResumeProgram,"
     "ResumeFailProgram,ResumeRate,ResumeTimeout,RebootProgram,PowerParameters,PowerPlugin,CpuFreqDef,CpuFreqGovernors",
     "Skerry does not manage power"},
    {UNSUPPORTED_LACKING,
     "AccountingStorageExternalHost,AccountingStoreFlags,AcctGatherNodeFreq,AcctGatherEnergyType,"
     "AcctGatherInterconnectType,AcctGatherFilesystemType,AcctGatherProfileType,AllowSpecResourcesUsage,Alternate,"
     "AuthAltTypes,AuthAltParameters,BcastExclude,BcastParameters,CliFilterPlugins,"
     "CoreSpecCount,CoreSpecPlugin,CpuBind,CpuSpecList,DefCpuPerGPU,DefMemPerGPU,ExtSensorsFreq,ExtSensorsType,"
     "InteractiveStepOptions,JobAcctGatherParams,JobCompHost,JobCompParams,JobCompPass,JobCompPort,"
     "JobCompUser,JobFileAppend,LaunchParameters,MaxTasksPerNode,MCSParameters,MemSpecLimit,MpiDefault,"
     "MpiParams,"
     "NodeFeaturesPlugins,PrEpParameters,PriorityParameters,PrioritySiteFactorParameters,PrioritySiteFactorPlugin,"
     "PropagatePrioProcess,PropagateResourceLimits,PropagateResourceLimitsExcept,RequeueExit,RequeueExitHold,"
     "ResvEpilog,ResvOverRun,ResvProlog,ScronParameters,SelectTypeParameters,SlurmctldParameters,SlurmctldPlugstack,"
     "SlurmctldPrimaryOffProg,SlurmctldPrimaryOnProg,SlurmctldTimeout,SrunEpilog,SrunProlog,SwitchParameters,"
     "SwitchType,TaskPluginParam,TopologyParam,UnkillableStepProgram,VSizeFactor,WaitTime,PlugStackConfig,"
     "X11Parameters"},

    {UNSUPPORTED_UNSAFE, "JobContainerType", "for a private /tmp, use JobPrivateTmpDir"},
    {UNSUPPORTED_UNSAFE, "MCSPlugin", "to keep users apart, use ExclusiveUser and PrivateData"},
    {UNSUPPORTED_UNSAFE, "UsePAM", "jobs do not pass through PAM"},
    {0},
};

const char *unsupported_phrase(enum unsupported_kind kind)
{
    static const char *const phrases[] = {
        [UNSUPPORTED_OBSOLETE] = "is obsolete",
        [UNSUPPORTED_NEEDLESS] = "is not needed",
        [UNSUPPORTED_LACKING] = "is not used",
        [UNSUPPORTED_UNSAFE] = "cannot be honoured",
    };
    return phrases[kind];
}

static bool asks_for_nothing(const char *value)
{
    const char *slash = strrchr(value, '/');
    return !*value || list_contains_any_case("none,no,0", slash && *value != '/' ? slash + 1 : value);
}

/* A slip such as AllowGroup would leave a partition open to everyone. */
static bool looks_like_access_list(const char *key)
{
    return g_ascii_strncasecmp(key, "Allow", strlen("Allow")) == 0 ||
           g_ascii_strncasecmp(key, "Deny", strlen("Deny")) == 0;
}

char *unsupported_describe(struct conf_pair pair, bool *unsafe)
{
    for (const struct unsupported_keys *row = unsupported_keys; row->keys; row++) {
        if (!list_contains_any_case(row->keys, pair.key))
            continue;
        if (row->kind >= UNSUPPORTED_LACKING && asks_for_nothing(pair.value))
            return NULL;
        *unsafe = row->kind == UNSUPPORTED_UNSAFE;
        return g_strdup_printf("%s %s%s%s", pair.key, unsupported_phrase(row->kind), row->advice ? ": " : "",
                               row->advice ? row->advice : "");
    }
    *unsafe = looks_like_access_list(pair.key);
    return g_strdup_printf(*unsafe ? "%s cannot be honoured: there is no such access list here"
                                   : "%s is not used: it is not a key that Skerry knows in this place",
                           pair.key);
}
