/* The tables of kinds and attributes. */
#include "dbd/catalog/attribute.h"

#include "common/text/abbreviation.h"
#include "common/text/list.h"

const struct kind_row kinds[KIND_COUNT] = {
    [KIND_TRES] = {"resource", "TRES", "TRES", "trackable_resources", ATTR_NAME, {ATTR_NAME}},
    [KIND_QOS] = {"QOS", "QOS(s)", "QOS", "qos", ATTR_NAME, {ATTR_NAME}},
    [KIND_FEDERATION] =
        {"federation", "Federation(s)", "Federations", "federations", ATTR_FEDERATION, {ATTR_FEDERATION}},
    [KIND_CLUSTER] = {"cluster", "Cluster(s)", "Clusters", "clusters", ATTR_CLUSTER, {ATTR_CLUSTER}},
    [KIND_ACCOUNT] = {"account", "Account(s)", "Accounts", "accounts", ATTR_ACCOUNT, {ATTR_ACCOUNT}},
    [KIND_USER] = {"user", "User(s)", "Users", "users", ATTR_USER, {ATTR_USER}},
    [KIND_ASSOCIATION] = {"association",
                          "Association(s)",
                          "Associations",
                          "associations",
                          ATTR_NONE,
                          {ATTR_CLUSTER, ATTR_ACCOUNT, ATTR_USER, ATTR_PARTITION}},
    [KIND_COORDINATOR] =
        {"coordinator", "Coordinator(s)", "Coordinators", "coordinators", ATTR_NONE, {ATTR_ACCOUNT, ATTR_USER}},
    [KIND_WCKEY] = {"wckey", "WCKey(s)", "WCKeys", "wckeys", ATTR_WCKEY, {ATTR_CLUSTER, ATTR_USER, ATTR_WCKEY}},
    [KIND_ALLOCATION] = {"allocation", "Allocation(s)", "Allocations", "budgets", ATTR_ALLOCATION, {ATTR_ALLOCATION}},
    [KIND_CREDIT] = {"credit", "Credit(s)", "Credits", "budget_credits", ATTR_NONE, {ATTR_ALLOCATION, ATTR_ENTRY}},
};

enum {
    ASSOC = OF(ASSOCIATION),
    QOS = OF(QOS),
    BOTH = ASSOC | QOS,
    ALLOCATION = OF(ALLOCATION),
    CREDIT = OF(CREDIT),
    HISTORY = OF(TRANSACTION) | OF(EVENT) | OF(PROBLEM),
    OF_USERS = ASSOC | OF(COORDINATOR) | OF(WCKEY) | HISTORY,
};

#define ADMIN_LEVELS "Reviewer,Operator,Administrator"
#define QOS_FLAGS \
    "DenyOnLimit,EnforceUsageThreshold,NoReserve,PartitionMaxNodes,PartitionMinNodes,OverPartQOS," \
    "PartitionTimeLimit,RequiresReservation,NoDecay,UsageFactorSafe"

const struct attribute_row attributes[] = {
    [ATTR_NAME] = {"Name", "Names", NULL, 10, QOS | OF(TRES), VALUE_NAME},
    [ATTR_CLUSTER] = {"Cluster", "Clusters", NULL, 10, OF(CLUSTER) | ASSOC | OF(WCKEY) | HISTORY, VALUE_NAME,
                      "cluster"},
    [ATTR_ACCOUNT] = {"Account", "Accounts|Acct", NULL, 10,
                      OF(ACCOUNT) | ASSOC | OF(COORDINATOR) | ALLOCATION | CREDIT | OF(TRANSACTION) | OF(PROBLEM),
                      VALUE_NAME, "account"},
    [ATTR_USER] = {"User", "Users", NULL, 10, OF(USER) | OF_USERS, VALUE_NAME, "user_name"},
    [ATTR_PARTITION] = {"Partition", "Partitions", NULL, 10, ASSOC, VALUE_LABEL, "partition"},
    [ATTR_WCKEY] = {"WCKey", "WCKeys", NULL, 10, OF(WCKEY), VALUE_NAME},
    [ATTR_FEDERATION] = {"Federation", "Federations", NULL, 10, OF(FEDERATION) | OF(CLUSTER), VALUE_NAME, "federation"},
    [ATTR_PARENT] = {"Parent", "ParentName", "ParentName", 10, ASSOC, VALUE_NAME, "parent"},
    [ATTR_DESCRIPTION] = {"Description", "Descriptions", "Descr", 20, OF(ACCOUNT) | QOS, VALUE_TEXT, "description"},
    [ATTR_ORGANIZATION] = {"Organization", "Organizations", "Org", 20, OF(ACCOUNT), VALUE_TEXT, "organization"},
    [ATTR_ADMIN_LEVEL] = {"AdminLevel", NULL, "Admin", 9, OF(USER), VALUE_CHOICE, "admin_level", .unset = "None",
                          .choices = ADMIN_LEVELS},
    [ATTR_CLASSIFICATION] = {"Classification", NULL, "Class", 9, OF(CLUSTER), VALUE_CHOICE, "classification",
                             .choices = "Capability,Capacity,Capapacity"},
    [ATTR_NUMBER] = {"ID", "Index", NULL, 6, OF(CLUSTER), VALUE_COUNT, "number", AUTOMATIC, "0"},
    [ATTR_FEDERATION_STATE] = {"FedState", NULL, NULL, 12, OF(CLUSTER), VALUE_CHOICE, "federation_state", .unset = "NA",
                               .choices = "ACTIVE,INACTIVE,DRAIN,DRAIN+REMOVE"},
    [ATTR_FEATURES] = {"Features", NULL, NULL, 20, OF(CLUSTER), VALUE_LABELS, "features"},
    [ATTR_IS_DEFAULT] = {"IsDefault", NULL, NULL, 9, ASSOC | OF(WCKEY), VALUE_TEXT, "is_default", AUTOMATIC},
    [ATTR_DEFAULT_QOS] = {"DefaultQOS", "DefQOS", "Def QOS", 9, ASSOC, VALUE_NAME, "default_qos", INHERITED},
    [ATTR_SHARES] = {"Fairshare", "Shares", "Share", 9, ASSOC, VALUE_SHARES, "shares", .unset = "parent"},

    [ATTR_GROUP_TRES_MINUTES] = {"GrpTRESMins", NULL, NULL, 13, BOTH, VALUE_TRES, "group_tres_minutes", LIMIT},
    [ATTR_GROUP_TRES_RUN_MINUTES] = {"GrpTRESRunMins", NULL, NULL, 13, BOTH, VALUE_TRES, "group_tres_run_minutes",
                                     LIMIT},
    [ATTR_GROUP_TRES] = {"GrpTRES", NULL, NULL, 13, BOTH, VALUE_TRES, "group_tres", LIMIT},
    [ATTR_GROUP_JOBS] = {"GrpJobs", NULL, NULL, 7, BOTH, VALUE_COUNT, "group_jobs", LIMIT},
    [ATTR_GROUP_JOBS_ACCRUE] = {"GrpJobsAccrue", NULL, NULL, 13, BOTH, VALUE_COUNT, "group_jobs_accrue", LIMIT},
    [ATTR_GROUP_SUBMIT_JOBS] = {"GrpSubmitJobs", NULL, "GrpSubmit", 9, BOTH, VALUE_COUNT, "group_submit_jobs", LIMIT},
    [ATTR_GROUP_WALL] = {"GrpWall", NULL, NULL, 11, BOTH, VALUE_MINUTES, "group_wall", LIMIT},
    [ATTR_MAX_TRES_MINUTES] = {"MaxTRESMinsPerJob", "MaxTRESMinsPJ", "MaxTRESMins", 13, BOTH, VALUE_TRES,
                               "max_tres_minutes", LIMIT | INHERITED},
    [ATTR_MAX_TRES] = {"MaxTRESPerJob", "MaxTRES|MaxTRESPJ", "MaxTRES", 13, BOTH, VALUE_TRES, "max_tres",
                       LIMIT | INHERITED},
    [ATTR_MAX_TRES_PER_NODE] = {"MaxTRESPerNode", "MaxTRESPN", NULL, 14, BOTH, VALUE_TRES, "max_tres_per_node",
                                LIMIT | INHERITED},
    [ATTR_MAX_JOBS] = {"MaxJobs", NULL, NULL, 7, BOTH, VALUE_COUNT, "max_jobs", LIMIT | INHERITED},
    [ATTR_MAX_JOBS_ACCRUE] = {"MaxJobsAccrue", NULL, NULL, 13, BOTH, VALUE_COUNT, "max_jobs_accrue", LIMIT | INHERITED},
    [ATTR_MAX_SUBMIT_JOBS] = {"MaxSubmitJobs", NULL, "MaxSubmit", 9, BOTH, VALUE_COUNT, "max_submit_jobs",
                              LIMIT | INHERITED},
    [ATTR_MAX_WALL] = {"MaxWallDurationPerJob", NULL, "MaxWall", 11, BOTH, VALUE_MINUTES, "max_wall",
                       LIMIT | INHERITED},
    [ATTR_MIN_PRIORITY_THRESHOLD] = {"MinPrioThreshold", NULL, "MinPrioThres", 12, BOTH, VALUE_COUNT,
                                     "min_priority_threshold", INHERITED},
    [ATTR_PRIORITY] = {"Priority", NULL, NULL, 10, BOTH, VALUE_COUNT, "priority", INHERITED},
    [ATTR_QOS] = {"QOS", "QosLevel", NULL, 20, ASSOC, VALUE_QOS_LIST, "qos", INHERITED},

    [ATTR_FLAGS] = {"Flags", NULL, NULL, 20, QOS, VALUE_CHOICES, "flags", .choices = QOS_FLAGS},
    [ATTR_USAGE_FACTOR] = {"UsageFactor", NULL, NULL, 11, QOS, VALUE_DECIMAL, "usage_factor", .unset = "1.000000"},
    [ATTR_USAGE_THRESHOLD] = {"UsageThreshold", NULL, "UsageThres", 10, QOS, VALUE_DECIMAL, "usage_threshold"},
    [ATTR_LIMIT_FACTOR] = {"LimitFactor", NULL, NULL, 11, QOS, VALUE_DECIMAL, "limit_factor"},
    [ATTR_PREEMPT] = {"Preempt", NULL, NULL, 10, QOS, VALUE_NAMES, "preempts"},
    [ATTR_PREEMPT_MODE] = {"PreemptMode", NULL, NULL, 11, QOS, VALUE_CHOICES, "preempt_mode", .unset = "cluster",
                           .choices = "gang,within,cancel,requeue,suspend"},
    [ATTR_PREEMPT_EXEMPT_TIME] = {"PreemptExemptTime", NULL, NULL, 19, QOS, VALUE_DURATION, "preempt_exempt_seconds"},
    [ATTR_GRACE_TIME] = {"GraceTime", NULL, NULL, 10, QOS, VALUE_SECONDS, "grace_seconds", .unset = "0"},
    [ATTR_MIN_TRES] = {"MinTRESPerJob", "MinTRESPJ", "MinTRES", 13, QOS, VALUE_TRES, "min_tres"},
    [ATTR_MAX_TRES_PER_USER] = {"MaxTRESPerUser", "MaxTRESPU", "MaxTRESPU", 13, QOS, VALUE_TRES, "max_tres_per_user"},
    [ATTR_MAX_TRES_PER_ACCOUNT] = {"MaxTRESPerAccount", "MaxTRESPA|MaxTRESPerAcct", "MaxTRESPA", 13, QOS, VALUE_TRES,
                                   "max_tres_per_account"},
    [ATTR_MAX_JOBS_PER_ACCOUNT] = {"MaxJobsPerAccount", "MaxJobsPA|MaxJobsPerAcct", "MaxJobsPA", 9, QOS, VALUE_COUNT,
                                   "max_jobs_per_account"},
    [ATTR_MAX_JOBS_ACCRUE_PER_ACCOUNT] = {"MaxJobsAccruePerAccount", "MaxJobsAccruePA", "MaxJobsAccruePA", 15, QOS,
                                          VALUE_COUNT, "max_jobs_accrue_per_account"},
    [ATTR_MAX_SUBMIT_JOBS_PER_ACCOUNT] = {"MaxSubmitJobsPerAccount", "MaxSubmitJobsPA|MaxSubmitPA", "MaxSubmitPA", 11,
                                          QOS, VALUE_COUNT, "max_submit_jobs_per_account"},

    [ATTR_ALLOCATION] = {"Allocation", "Allocations", NULL, 15, ALLOCATION | CREDIT, VALUE_NAME, "budget"},
    [ATTR_HOURS] = {"Hours", NULL, NULL, 12, ALLOCATION | CREDIT, VALUE_HOURS, "hours"},
    [ATTR_POOL] = {"Pool", "Pools", NULL, 8, ALLOCATION, VALUE_NAME, "pool"},
    [ATTR_OPENS] = {"Start", "StartTime", NULL, 19, ALLOCATION, VALUE_TIME, "start_time"},
    [ATTR_CLOSES] = {"End", "EndTime", NULL, 19, ALLOCATION, VALUE_TIME, "end_time"},
    [ATTR_ALLOCATION_CLUSTERS] = {"Clusters", "Cluster", NULL, 12, ALLOCATION, VALUE_NAMES, "clusters"},
    [ATTR_ALLOCATION_QOS] = {"QOS", NULL, NULL, 10, ALLOCATION, VALUE_NAMES, "qos"},
    [ATTR_EXHAUSTED] = {"Exhausted", NULL, NULL, 10, ALLOCATION, VALUE_NAME, "exhausted_qos", .unset = "hold"},
    [ATTR_CREATED] = {"Created", "Time", NULL, 19, ALLOCATION | CREDIT, VALUE_TIME, "created", AUTOMATIC},
    [ATTR_ENTRY] = {"Entry", NULL, NULL, 5, CREDIT, VALUE_COUNT, "entry"},
    [ATTR_CREDIT_KIND] = {"Kind", NULL, NULL, 8, CREDIT, VALUE_CHOICE, "kind", .choices = "Credit,Transfer,Refund"},
    [ATTR_COUNTERPART] = {"With", "Job", NULL, 15, CREDIT, VALUE_TEXT, "counterpart"},
    [ATTR_REFUNDED] = {"Serial", NULL, NULL, 30, CREDIT, VALUE_TEXT, "refunded"},
    [ATTR_CREDITOR] = {"Actor", "Actors", NULL, 10, CREDIT, VALUE_LABEL, "actor"},
    [ATTR_CREDIT_REASON] = {"Reason", NULL, NULL, -40, CREDIT, VALUE_TEXT, "reason"},
    [ATTR_SITE_LEVELS] = {"SiteAdminLevel", NULL, "Site Admin", 20, OF(USER), VALUE_SITE_LEVELS, "site_admin_levels",
                          .choices = ADMIN_LEVELS},

    [ATTR_DEFAULT_ACCOUNT] = {"DefaultAccount", "DefAcct", "Def Acct", 10, OF(USER), VALUE_NAME},
    [ATTR_DEFAULT_WCKEY] = {"DefaultWCKey", NULL, "Def WCKey", 10, OF(USER), VALUE_NAME},
    [ATTR_COORDINATORS] = {"Coordinator", "Coordinators", "Coord Accounts", 20, OF(USER) | OF(ACCOUNT), VALUE_NAMES},
    [ATTR_NEW_NAME] = {"NewName", NULL, NULL, 10, OF(USER), VALUE_NAME},
    [ATTR_RAW_USAGE] = {"RawUsage", NULL, NULL, 10, BOTH, VALUE_CHOICE, .choices = "0"},

    [ATTR_ID] = {"ID", "IDs", NULL, 6, BOTH | OF(TRES) | OF(WCKEY) | OF(TRANSACTION), VALUE_COUNT},
    [ATTR_PARENT_ID] = {"ParentID", NULL, NULL, 8, ASSOC, VALUE_COUNT},
    [ATTR_LEFT] = {"LFT", NULL, NULL, 6, ASSOC, VALUE_COUNT},
    [ATTR_RIGHT] = {"RGT", NULL, NULL, 6, ASSOC, VALUE_COUNT},
    [ATTR_TYPE] = {"Type", "Types", NULL, 8, OF(TRES), VALUE_NAME},
    [ATTR_CONTROL_HOST] = {"ControlHost", NULL, NULL, 15, OF(CLUSTER)},
    [ATTR_CONTROL_PORT] = {"ControlPort", NULL, NULL, 12, OF(CLUSTER)}, /* blank: controllers listen on none */
    [ATTR_RPC] = {"RPC", NULL, NULL, 5, OF(CLUSTER)},                   /* blank: messages have no versions */
    [ATTR_NODE_COUNT] = {"NodeCount", NULL, NULL, 9, OF(CLUSTER), VALUE_COUNT},
    [ATTR_TRES] = {"TRES", NULL, NULL, 20, OF(CLUSTER) | OF(EVENT), VALUE_TRES},
    [ATTR_SITE] = {"Site", NULL, NULL, 10, OF(CLUSTER)},
    [ATTR_TIME] = {"TimeStamp", NULL, "Time", 19, OF(TRANSACTION), VALUE_TIME},
    [ATTR_ACTION] = {"Action", "Actions", NULL, 20, OF(TRANSACTION), VALUE_NAME},
    [ATTR_ACTOR] = {"Actor", "Actors", NULL, 10, OF(TRANSACTION), VALUE_NAME},
    [ATTR_WHERE] = {"Where", NULL, NULL, 20, OF(TRANSACTION)},
    [ATTR_INFO] = {"Info", NULL, NULL, 20, OF(TRANSACTION)},
    [ATTR_OLD_VALUES] = {"Old", NULL, NULL, 20, OF(TRANSACTION)},
    [ATTR_NEW_VALUES] = {"New", NULL, NULL, 20, OF(TRANSACTION)},
    [ATTR_NODE] = {"NodeName", "Nodes", NULL, -15, OF(EVENT)},
    [ATTR_START] = {"TimeStart", "Start", NULL, 19, OF(EVENT), VALUE_TIME},
    [ATTR_END] = {"TimeEnd", "End", NULL, 19, OF(EVENT), VALUE_TIME},
    [ATTR_DURATION] = {"Duration", NULL, NULL, 13, OF(EVENT), VALUE_SECONDS},
    [ATTR_EVENT] = {"Event", NULL, NULL, 7, OF(EVENT), VALUE_CHOICE, .choices = "Node,Cluster"},
    [ATTR_STATE] = {"State", "States", NULL, 6, OF(EVENT), VALUE_NAME},
    [ATTR_REASON] = {"Reason", NULL, NULL, 30, OF(EVENT)},
    [ATTR_PROBLEM] = {"Problem", NULL, NULL, 40, OF(PROBLEM)},
    [ATTR_CREDITED] = {"Credits", NULL, NULL, 10, ALLOCATION, VALUE_HOURS},
    [ATTR_USED] = {"Used", NULL, NULL, 12, ALLOCATION, VALUE_HOURS},
    [ATTR_RESERVED] = {"Reserved", NULL, NULL, 10, ALLOCATION, VALUE_HOURS},
    [ATTR_BALANCE] = {"Balance", NULL, NULL, 12, ALLOCATION, VALUE_HOURS},
    [ATTR_SLICES] = {"Slices", NULL, NULL, 30, ALLOCATION},
    [ATTR_LOGINS] = {"Logins", NULL, NULL, -40, OF(USER), VALUE_LABELS},

    {"MaxJobsPerUser", "MaxJobsPU", "MaxJobsPU", 9, QOS, .stands_for = ATTR_MAX_JOBS},
    {"MaxJobsAccruePerUser", "MaxJobsAccruePU", "MaxJobsAccruePU", 15, QOS, .stands_for = ATTR_MAX_JOBS_ACCRUE},
    {"MaxSubmitJobsPerUser", "MaxSubmitJobsPU|MaxSubmitPU", "MaxSubmitPU", 11, QOS, .stands_for = ATTR_MAX_SUBMIT_JOBS},
    {"GrpCPUs", NULL, NULL, 8, BOTH, .stands_for = ATTR_GROUP_TRES, "cpu"},
    {"GrpMemory", NULL, "GrpMem", 7, BOTH, .stands_for = ATTR_GROUP_TRES, "mem"},
    {"GrpNodes", NULL, NULL, 8, BOTH, .stands_for = ATTR_GROUP_TRES, "node"},
    {"GrpCPUMins", NULL, NULL, 11, BOTH, .stands_for = ATTR_GROUP_TRES_MINUTES, "cpu"},
    {"GrpCPURunMins", NULL, NULL, 13, BOTH, .stands_for = ATTR_GROUP_TRES_RUN_MINUTES, "cpu"},
    {"MaxCPUsPerJob", NULL, "MaxCPUs", 8, BOTH, .stands_for = ATTR_MAX_TRES, "cpu"},
    {"MaxNodesPerJob", NULL, "MaxNodes", 8, BOTH, .stands_for = ATTR_MAX_TRES, "node"},
    {"MaxCPUMinsPerJob", NULL, "MaxCPUMins", 11, BOTH, .stands_for = ATTR_MAX_TRES_MINUTES, "cpu"},
    {"MaxCPUsPerUser", "MaxCPUsPU", "MaxCPUsPU", 9, QOS, .stands_for = ATTR_MAX_TRES_PER_USER, "cpu"},
    {"MaxNodesPerUser", "MaxNodesPU", "MaxNodesPU", 10, QOS, .stands_for = ATTR_MAX_TRES_PER_USER, "node"},
    {"MinCPUsPerJob", NULL, "MinCPUs", 8, QOS, .stands_for = ATTR_MIN_TRES, "cpu"},
};

const struct attribute_row *attribute_find(const char *word, unsigned among)
{
    const struct attribute_row *first = NULL;

    for (const struct attribute_row *row = attributes; row < attributes + G_N_ELEMENTS(attributes); row++) {
        if (!(row->kinds & among))
            continue;
        enum match match = MAX(keyword_match(word, row->name), keyword_match(word, row->aliases));
        if (match == MATCH_WHOLE)
            return row;
        if (match == MATCH_START && !first)
            first = row;
    }
    return first;
}

enum attribute attribute_of(const struct attribute_row *row)
{
    return row->stands_for ? row->stands_for : (enum attribute)(row - attributes);
}

const char *attribute_names(unsigned among, arena *pool)
{
    const char *list = NULL;

    for (const struct attribute_row *row = attributes; row < attributes + G_N_ELEMENTS(attributes); row++)
        if (row->kinds & among && !list_contains(list, row->name))
            list = list ? arena_printf(pool, "%s, %s", list, row->name) : row->name;
    return list;
}

bool attribute_names_people(enum attribute attribute, enum kind kind)
{
    return attribute == ATTR_USER || attribute == ATTR_NEW_NAME || attribute == ATTR_ACTOR ||
           attribute == ATTR_CREDITOR || (attribute == ATTR_COORDINATORS && kind == KIND_ACCOUNT);
}

bool attribute_is_key_of(enum attribute attribute, enum kind kind)
{
    for (const enum attribute *key = kinds[kind].key; *key; key++)
        if (*key == attribute)
            return true;
    return false;
}
