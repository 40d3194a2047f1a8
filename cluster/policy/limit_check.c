#include "cluster/policy/limit_check.h"

#include "cluster/job/table.h"
#include "cluster/policy/fairshare.h"
#include "cluster/policy/state.h"
#include "cluster/policy/tally.h"
#include "cluster/select/shape.h"
#include "common/base/limits.h"

/* A usage factor above 1 is held against a job in advance only if its QOS asks for that. */
static double time_factor(const Qos *qos)
{
    double factor = qos_usage_factor(qos);
    return factor > 1 && !qos_has_flag(qos, "UsageFactorSafe") ? 1 : factor;
}

struct demand limit_demand(const struct core *core, const struct job *job, size_t component, const Qos *qos,
                           const Placement *placement)
{
    return (struct demand){
        .core = core,
        .placement = placement,
        .partition = placement->partition,
        .placed = placement_is_placed(job->components[component].spec, placement),
        .minutes = reckoned_minutes(job),
        .time_factor = time_factor(qos),
    };
}

bool limit_is_below_threshold(struct core *core, const struct binding *binding)
{
    return binding->qos && binding->qos->has_usage_threshold && binding->node &&
           fairshare_factor(core, binding->node) < binding->qos->usage_threshold;
}

static bool denies_on_limit(const struct core *core, const struct binding *binding)
{
    const struct partition *partition = machine_partition(core->machine, binding->names.partition);
    return qos_has_flag(binding->qos, "DenyOnLimit") ||
           qos_has_flag(binding_partition_qos(core, partition, binding->qos), "DenyOnLimit");
}

/* Refuses a component that could start in none of its partitions even if it were the only job, if its QOS says so. */
static bool check_alone(struct core *core, const struct job *job, size_t component, GError **err)
{
    const struct spec *spec = job->components[component].spec;
    g_autoptr(GError) refusal = NULL;
    EACH_ITEM (const struct partition, partition, spec->shape->partitions) {
        const struct binding *binding = binding_of(core, job->status.user, spec->message, partition->conf->name);
        struct demand demand = limit_demand(core, job, component, binding->qos, spec->shape->least);
        demand.partition = partition->conf->name;
        demand.alone = true;
        const struct check *breach =
            denies_on_limit(core, binding) ? binding_first_breach(binding, STAGE_START, &demand) : NULL;
        if (!breach)
            return true;
        if (!refusal)
            check_refuse(breach, &demand, &refusal);
    }
    return !refusal || error_set(err, error_code(refusal), "%s", refusal->message);
}

static const struct binding *submitted_binding(const struct core *core, const struct job *job, size_t component)
{
    const JobSpec *spec = job->components[component].spec->message;
    return binding_of(core, job->status.user, spec, spec->partition);
}

static bool admit_component(struct core *core, const struct job *job, size_t component, uint32_t count, GError **err)
{
    const struct binding *binding = submitted_binding(core, job, component);
    const struct demand demand = {core, .jobs = count};
    const struct check *breach = binding_first_breach(binding, STAGE_SUBMIT, &demand);
    if (breach)
        return check_refuse(breach, &demand, err);
    if (qos_has_flag(binding->qos, "EnforceUsageThreshold") && count > 0 && limit_is_below_threshold(core, binding))
        return error_set(err, ERR__ACCOUNTING_POLICY,
                         "QOSUsageThreshold: QOS \"%s\" needs a fairshare factor of %g, and user \"%s\" has %g",
                         binding->qos->name, binding->qos->usage_threshold, job->status.user,
                         fairshare_factor(core, binding->node));
    return check_alone(core, job, component, err);
}

static void count_submitted(const struct binding *binding, int64_t change)
{
    EACH_ITEM (struct meter, meter, binding->meters)
        meter->submitted += change;
}

/* Here and in policy_blocks, each component is judged with those before it counted in for the moment. */
bool policy_admit(struct core *core, const struct job *job, uint32_t count, GError **err)
{
    size_t admitted = 0;
    while (admitted < job->component_count && admit_component(core, job, admitted, count, err))
        count_submitted(submitted_binding(core, job, admitted++), count);
    for (size_t i = 0; i < admitted; i++)
        count_submitted(submitted_binding(core, job, i), -(int64_t)count);
    return admitted == job->component_count;
}

bool policy_would_admit_again(struct core *core, const struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++)
        count_submitted(submitted_binding(core, job, i), -1);
    bool admitted = policy_admit(core, job, 1, NULL);
    for (size_t i = 0; i < job->component_count; i++)
        count_submitted(submitted_binding(core, job, i), 1);
    return admitted;
}

static const char *judge_start(struct core *core, const struct job *job, size_t component,
                               const struct binding *binding, const Placement *placement)
{
    if (binding->fault)
        return binding->fault;
    if (limit_is_below_threshold(core, binding))
        return "QOSUsageThreshold";
    if (binding->checks->len == 0)
        return NULL;

    struct demand demand = limit_demand(core, job, component, binding->qos, placement);
    demand.partition = binding->names.partition;
    const struct check *breach = binding_first_breach(binding, STAGE_START, &demand);
    core->policy->waiting_for_time |= breach && (breach->kind->traits & LIMIT_EASES);
    return breach ? breach->reason : NULL;
}

static void count_running(const struct tally_part *part, int sign)
{
    EACH_ITEM (struct meter, meter, part->binding->meters)
        meter_count(meter, part->footprint, sign);
}

const char *policy_blocks(struct core *core, const struct job *job, const struct partition *partition,
                          const Placement *const *placements)
{
    struct tally_part passed[MAX_JOB_COMPONENTS];
    size_t counted = 0;
    const char *reason = NULL;

    for (size_t i = 0; i < job->component_count && !reason; i++) {
        const struct binding *binding =
            tally_binding(core, job, i, i == 0 ? partition->conf->name : placements[i]->partition);
        reason = judge_start(core, job, i, binding, placements[i]);
        if (!reason && i + 1 < job->component_count) {
            passed[counted] = (struct tally_part){binding, footprint_new(core, job, i, placements[i])};
            count_running(&passed[counted++], 1);
        }
    }
    while (counted > 0) {
        count_running(&passed[--counted], -1);
        footprint_free(passed[counted].footprint);
    }
    return reason;
}

bool policy_may_keep_nodes(const struct core *core, const struct job *job, const struct partition *partition,
                           uint32_t priority)
{
    const struct binding *binding = tally_binding(core, job, 0, partition->conf->name);
    return !qos_has_flag(binding->qos, "NoReserve") &&
           !binding_first_breach(binding, STAGE_KEEP_NODES, &(struct demand){core, .priority = priority});
}

bool policy_counts_starts(const struct core *core, const struct job *job, const struct partition *partition)
{
    const struct binding *binding = tally_binding(core, job, 0, partition->conf->name);
    EACH_CHECK (check, binding)
        if (check->kind->stage == STAGE_START && check->kind->scope != SCOPE_JOB)
            return true;
    return false;
}

static const struct check *find_overdrawn(const struct core *core, const struct job *job, size_t component)
{
    const struct binding *binding = job->tally->parts[component].binding;
    const struct demand demand = limit_demand(core, job, component, binding->qos, job->components[component].placement);
    EACH_CHECK (check, binding)
        if ((check->kind->traits & LIMIT_ON_PAST_USE) && check_is_breached(check, &demand))
            return check;
    return NULL;
}

static bool is_overdrawn(const struct core *core, const struct job *job)
{
    for (size_t i = 0; job->status.state == JOB_STATE__RUNNING && i < job->component_count; i++)
        if (job->components[i].placement->n_shares > 0 && find_overdrawn(core, job, i))
            return true;
    return false;
}

GPtrArray *policy_overdrawn_jobs(const struct core *core)
{
    GPtrArray *overdrawn = g_ptr_array_new();
    if (core->policy->policy_index->limits_minutes && !policy_enforces(core, ENFORCE_SAFE))
        EACH_VALUE (struct job, job, core->jobs->active)
            if (is_overdrawn(core, job))
                g_ptr_array_add(overdrawn, job);
    return overdrawn;
}
