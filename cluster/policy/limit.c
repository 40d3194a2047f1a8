#include "cluster/policy/limit.h"

#include <math.h>

#include "cluster/policy/state.h"
#include "common/policy/usage.h"

/* Sums of minutes are rounded; a job that fits exactly must not be kept waiting by that. */
#define SLACK 1e-6

static double amount(const struct check *check, const struct demand *demand)
{
    return placement_amount(demand->core, demand->placement, demand->partition, check->resource);
}

static double unless_alone(const struct demand *demand, double others)
{
    return demand->alone ? 0 : others;
}

static struct reading jobs_submitted(const struct check *check, const struct demand *demand)
{
    return (struct reading){(double)check->meter->submitted, demand->jobs};
}

static struct reading jobs_accruing(const struct check *check, const struct demand *demand G_GNUC_UNUSED)
{
    return (struct reading){(double)check->meter->accruing, 1};
}

static struct reading jobs_running(const struct check *check, const struct demand *demand)
{
    return (struct reading){unless_alone(demand, (double)check->meter->running), 1};
}

/* Until its nodes are chosen, a job may turn out to share those that its group already has. */
static struct reading resources_held(const struct check *check, const struct demand *demand)
{
    struct reading reading = {unless_alone(demand, meter_held(check->meter, check->resource)), amount(check, demand)};
    if (g_str_equal(check->resource, "node") && demand->placed)
        reading.asked = meter_new_nodes(check->meter, demand->placement);
    else if (g_str_equal(check->resource, "node"))
        reading.asked = fmax(reading.asked - reading.used, 0);
    return reading;
}

static struct reading minutes_to_run(const struct check *check, const struct demand *demand)
{
    return (struct reading){
        unless_alone(demand, meter_minutes_to_run(check->meter, check->resource, demand->core->now)),
        amount(check, demand) * demand->minutes * demand->time_factor};
}

/* With AccountingStorageEnforce=safe a job needs room to run to its end; otherwise, room for its first second. */
static struct reading minutes_used(const struct check *check, const struct demand *demand)
{
    struct reading reading = {0, amount(check, demand) / 60};
    if (policy_enforces(demand->core, ENFORCE_SAFE))
        reading = minutes_to_run(check, demand);
    reading.used += consumer_value(demand->core, check->consumer, check->resource) / 60;
    return reading;
}

static struct reading job_size(const struct check *check, const struct demand *demand)
{
    return (struct reading){0, amount(check, demand)};
}

static struct reading job_size_per_node(const struct check *check, const struct demand *demand)
{
    return (struct reading){
        0, placement_amount_per_node(demand->core, demand->placement, demand->partition, check->resource)};
}

static struct reading job_minutes(const struct check *check, const struct demand *demand)
{
    return (struct reading){0, amount(check, demand) * demand->minutes};
}

static struct reading job_priority(const struct check *check G_GNUC_UNUSED, const struct demand *demand)
{
    return (struct reading){0, demand->priority};
}

#define NUMBER(field) offsetof(Limits, has_##field), offsetof(Limits, field)
#define LIST(field) offsetof(Limits, n_##field), offsetof(Limits, field)

enum {
    RESOURCES = LIMIT_BY_RESOURCE,
    SCALED_RESOURCES = LIMIT_BY_RESOURCE | LIMIT_SCALES,
    PAST_USE = LIMIT_ON_PAST_USE | LIMIT_EASES,
};

/* Limits on a job's own size come first: waiting does not help a job that one of those stops. */
// clang-format off
const struct limit_kind limit_kinds[] = {
    {"GrpSubmitJobs", {"AssocGrpSubmitJobsLimit", "QOSGrpSubmitJobsLimit"},
     SCOPE_GROUP, STAGE_SUBMIT, 0, jobs_submitted, NUMBER(group_submit_jobs)},
    {"MaxSubmitJobsPerAccount", {NULL, "MaxSubmitJobsPerAccount"},
     SCOPE_ACCOUNT, STAGE_SUBMIT, 0, jobs_submitted, NUMBER(max_submit_jobs_per_account)},
    {"MaxSubmitJobs", {"AssocMaxSubmitJobLimit", "QOSMaxSubmitJobPerUserLimit"},
     SCOPE_USER, STAGE_SUBMIT, 0, jobs_submitted, NUMBER(max_submit_jobs)},

    {"GrpJobsAccrue", {"", ""},
     SCOPE_GROUP, STAGE_ACCRUE, 0, jobs_accruing, NUMBER(group_jobs_accrue)},
    {"MaxJobsAccruePerAccount", {NULL, ""},
     SCOPE_ACCOUNT, STAGE_ACCRUE, 0, jobs_accruing, NUMBER(max_jobs_accrue_per_account)},
    {"MaxJobsAccrue", {"", ""},
     SCOPE_USER, STAGE_ACCRUE, 0, jobs_accruing, NUMBER(max_jobs_accrue)},

    {"MinPrioThreshold", {"", ""},
     SCOPE_JOB, STAGE_KEEP_NODES, LIMIT_IS_MINIMUM, job_priority, NUMBER(min_priority_threshold)},

    {"MaxWall", {"AssocMaxWallDurationPerJobLimit", "QOSMaxWallDurationPerJobLimit"},
     SCOPE_JOB, STAGE_START, LIMIT_ON_JOB_TIME, job_minutes, NUMBER(max_wall)},
    {"MaxTRESPerJob", {"AssocMax*PerJob", "QOSMax*PerJob"},
     SCOPE_JOB, STAGE_START, SCALED_RESOURCES, job_size, LIST(max_tres)},
    {"MaxTRESPerNode", {"AssocMax*PerNode", "QOSMax*PerNode"},
     SCOPE_JOB, STAGE_START, SCALED_RESOURCES, job_size_per_node, LIST(max_tres_per_node)},
    {"MaxTRESMinsPerJob", {"AssocMax*MinutesPerJob", "QOSMax*MinutesPerJob"},
     SCOPE_JOB, STAGE_START, RESOURCES | LIMIT_ON_JOB_TIME, job_minutes, LIST(max_tres_minutes)},
    {"MinTRESPerJob", {NULL, "QOSMin*"},
     SCOPE_JOB, STAGE_START, RESOURCES | LIMIT_IS_MINIMUM, job_size, LIST(min_tres)},

    {"GrpJobs", {"AssocGrpJobsLimit", "QOSGrpJobsLimit"},
     SCOPE_GROUP, STAGE_START, 0, jobs_running, NUMBER(group_jobs)},
    {"GrpWall", {"AssocGrpWallLimit", "QOSGrpWallLimit"},
     SCOPE_GROUP, STAGE_START, PAST_USE, minutes_used, NUMBER(group_wall)},
    {"MaxJobsPerAccount", {NULL, "MaxJobsPerAccount"},
     SCOPE_ACCOUNT, STAGE_START, 0, jobs_running, NUMBER(max_jobs_per_account)},
    {"MaxJobs", {"AssocMaxJobsLimit", "QOSMaxJobsPerUserLimit"},
     SCOPE_USER, STAGE_START, 0, jobs_running, NUMBER(max_jobs)},
    {"GrpTRESMins", {"AssocGrp*Minutes", "QOSGrp*Minutes"},
     SCOPE_GROUP, STAGE_START, RESOURCES | PAST_USE, minutes_used, LIST(group_tres_minutes)},
    {"GrpTRES", {"AssocGrp*", "QOSGrp*"},
     SCOPE_GROUP, STAGE_START, SCALED_RESOURCES, resources_held, LIST(group_tres)},
    {"GrpTRESRunMins", {"AssocGrp*RunMinutes", "QOSGrp*RunMinutes"},
     SCOPE_GROUP, STAGE_START, RESOURCES | LIMIT_EASES, minutes_to_run, LIST(group_tres_run_minutes)},
    {"MaxTRESPerAccount", {NULL, "Max*PerAccount"},
     SCOPE_ACCOUNT, STAGE_START, RESOURCES, resources_held, LIST(max_tres_per_account)},
    {"MaxTRESPerUser", {NULL, "QOSMax*PerUser"},
     SCOPE_USER, STAGE_START, RESOURCES, resources_held, LIST(max_tres_per_user)},
    {0},
};
// clang-format on

struct tres_list limit_values(const struct limit_kind *kind, const Limits *limits, arena *pool)
{
    struct tres_list values = {0};
    if (!limits)
        return values;
    if (kind->traits & LIMIT_BY_RESOURCE)
        return (struct tres_list){G_STRUCT_MEMBER(size_t, limits, kind->presence),
                                  G_STRUCT_MEMBER(Tres **, limits, kind->value)};
    if (G_STRUCT_MEMBER(protobuf_c_boolean, limits, kind->presence))
        tres_set(pool, &values, COUNTER_WALL, G_STRUCT_MEMBER(uint32_t, limits, kind->value));
    return values;
}

/* A job that asks for none of a resource is not held up by others who have too much of it. */
bool check_is_breached(const struct check *check, const struct demand *demand)
{
    struct reading reading = check->kind->measure(check, demand);
    if (check->kind->traits & LIMIT_IS_MINIMUM)
        return reading.asked < check->limit;
    return reading.asked > 0 && reading.used + reading.asked > check->limit + SLACK;
}

bool check_refuse(const struct check *check, const struct demand *demand, GError **err)
{
    const struct policy_names *holder = &check->meter->names;
    struct reading reading = check->kind->measure(check, demand);
    g_autofree char *prefix = check->kind->traits & LIMIT_BY_RESOURCE ? g_strconcat(check->resource, "=", NULL) : NULL;

    return error_set(err, ERR__ACCOUNTING_POLICY, "%s: %s in %s \"%s\" is %s%.0f, and this would make %.0f",
                     check->reason, check->kind->name, holder->qos ? "QOS" : "account",
                     holder->qos ? holder->qos : holder->account, prefix ? prefix : "", check->limit,
                     ceil(reading.used + reading.asked));
}

struct spelling {
    const char *from;
    const char *to;
};

/* By how a resource's name begins. */
static const struct spelling resource_words[] = {
    {"cpu", "Cpu"},    {"mem", "Memory"},       {"node", "Node"}, {"energy", "Energy"}, {"billing", "Billing"},
    {"gres/", "GRES"}, {"license/", "License"}, {"bb/", "BB"},    {"", "Unknown"},
};

/* Where the pattern does not hold, after "Assoc" or "QOS". */
static const struct spelling exceptions[] = {
    {"GrpCpu", "GrpCpuLimit"},
    {"GrpCpuMinutes", "GrpCPUMinutesLimit"},
    {"GrpCpuRunMinutes", "GrpCPURunMinutesLimit"},
    {"GrpMemory", "GrpMemLimit"},
    {"GrpNode", "GrpNodeLimit"},
    {"MaxCpuPerJob", "MaxCpuPerJobLimit"},
    {"MaxCpuMinutesPerJob", "MaxCpuMinutesPerJobLimit"},
    {"MaxCpuPerUser", "MaxCpuPerUserLimit"},
    {"MaxNodePerJob", "MaxNodePerJobLimit"},
    {"MaxNodePerUser", "MaxNodePerUserLimit"},
    {"MinCpu", "MinCpuNotSatisfied"},
};

static const char *word_for(const char *resource)
{
    const struct spelling *word = resource_words;
    while (!g_str_has_prefix(resource, word->from))
        word++;
    return word->to;
}

const char *limit_spell_reason(const struct limit_kind *kind, bool of_qos, const char *resource)
{
    g_autoptr(GString) reason = g_string_new(kind->reason[of_qos]);
    g_string_replace(reason, "*", word_for(resource), 1);
    for (size_t i = 0; i < G_N_ELEMENTS(exceptions); i++)
        if (g_str_has_suffix(reason->str, exceptions[i].from))
            g_string_replace(reason, exceptions[i].from, exceptions[i].to, 1);
    if (!of_qos)
        g_string_replace(reason, "Memory", "Mem", 1);
    return g_intern_string(reason->str);
}
