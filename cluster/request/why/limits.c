/* The causes of waiting that lie in associations, QOS and allocations. */
#include <math.h>

#include "cluster/policy/access.h"
#include "cluster/policy/allocation/judge.h"
#include "cluster/policy/fairshare.h"
#include "cluster/policy/limit_check.h"
#include "cluster/policy/policy.h"
#include "cluster/request/why/inquiry.h"
#include "cluster/select/shape.h"

static const struct binding *binding_in(const struct inquiry *inquiry, size_t component)
{
    return binding_of(inquiry->core, inquiry->job->status.user, inquiry->job->components[component].spec->message,
                      inquiry_partition_of(inquiry, component)->conf->name);
}

static void explain_threshold(const struct inquiry *inquiry, const struct binding *binding)
{
    double factor = fairshare_factor(inquiry->core, binding->node);
    Cause *cause =
        inquiry_add(inquiry, "QOSUsageThreshold", PASSING, "QOS \"%s\" needs a fairshare factor of %g, and it is %.3f",
                    binding->qos->name, binding->qos->usage_threshold, factor);
    cause->remedy = "wait for past use to fade, or choose another QOS";
    cause->limit = "UsageThreshold";
    PB_SET(cause, value, binding->qos->usage_threshold);
}

void explain_access(const struct inquiry *inquiry)
{
    for (size_t i = 0; i < inquiry->job->component_count; i++) {
        const struct binding *binding = binding_in(inquiry, i);
        g_autoptr(GError) refusal = NULL;
        const char *reason = access_fault(inquiry->core, binding->names, inquiry_partition_of(inquiry, i), &refusal);
        if (reason)
            inquiry_add(inquiry, reason, LASTING, "%s", refusal->message)->remedy =
                "give the job another Account, QOS or Partition with scontrol update, or ask for access";
        if (limit_is_below_threshold(inquiry->core, binding))
            explain_threshold(inquiry, binding);
    }
}

static const char *describe_holder(const struct check *check, arena *pool)
{
    const struct policy_names *names = &check->meter->names;
    if (names->qos && (names->user || names->account))
        return arena_printf(pool, "QOS \"%s\" for %s \"%s\"", names->qos, names->user ? "user" : "account",
                            names->user ? names->user : names->account);
    if (names->qos)
        return arena_printf(pool, "QOS \"%s\"", names->qos);
    return names->user ? arena_printf(pool, "user \"%s\" in account \"%s\"", names->user, names->account)
                       : arena_printf(pool, "account \"%s\"", names->account);
}

static const char *find_remedy(const struct check *check, bool fails_alone)
{
    if (check->kind->traits & LIMIT_IS_MINIMUM)
        return "ask for more, or choose another QOS";
    if (check->kind->traits & LIMIT_ON_PAST_USE)
        return "ask for less or for less time, choose another account or QOS, or ask for the limit to be raised";
    if (fails_alone)
        return check->kind->traits & LIMIT_ON_JOB_TIME
                   ? "lower the job's TimeLimit with scontrol update, or choose another QOS"
                   : "ask for less, choose another account or QOS, or ask for the limit to be raised";
    return "wait for some of the jobs that count against it to end, or cancel one";
}

/* What a group has in use tells of its other members' jobs. */
static bool shows_use(const struct inquiry *inquiry, const struct check *check)
{
    const struct policy_names *holder = &check->meter->names;
    return policy_reveals(inquiry->core, inquiry->asker, inquiry->core->conf->private_data,
                          PRIVATE_JOBS | PRIVATE_USAGE, holder->user, holder->account);
}

static void explain_check(const struct inquiry *inquiry, const struct check *check, struct demand demand)
{
    const struct limit_kind *kind = check->kind;
    const struct reading reading = kind->measure(check, &demand);
    demand.alone = true;
    bool fails_alone = check_is_breached(check, &demand);
    bool by_resource = kind->traits & LIMIT_BY_RESOURCE;
    bool in_minutes = !by_resource && kind->traits & (LIMIT_ON_JOB_TIME | LIMIT_ON_PAST_USE);

    const char *holder = describe_holder(check, inquiry->pool);
    const bool is_shown = kind->scope == SCOPE_JOB || shows_use(inquiry, check);
    const char *in_use = kind->scope == SCOPE_JOB || !is_shown
                             ? ""
                             : arena_printf(inquiry->pool, " with %.0f in use,", floor(reading.used));
    Cause *cause = inquiry_add(inquiry, check->reason, fails_alone ? LASTING : PASSING,
                               "%s of %s is %s%s%.0f%s,%s and the job asks for %.0f", kind->name, holder,
                               by_resource ? check->resource : "", by_resource ? "=" : "", check->limit,
                               in_minutes ? " minutes" : "", in_use, ceil(reading.asked));
    cause->remedy = find_remedy(check, fails_alone);
    cause->limit = kind->name;
    cause->set_on = holder;
    cause->resource = by_resource ? check->resource : NULL;
    PB_SET(cause, value, check->limit);
    if (is_shown)
        PB_SET(cause, used, reading.used);
    PB_SET(cause, asked, reading.asked);
}

void explain_limits(const struct inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    for (size_t i = 0; i < job->component_count; i++) {
        const struct binding *binding = binding_in(inquiry, i);
        struct demand demand = limit_demand(inquiry->core, job, i, binding->qos, job->components[i].spec->shape->least);
        demand.partition = binding->names.partition;
        EACH_CHECK (check, binding)
            if (check->kind->stage == STAGE_START && check_is_breached(check, &demand))
                explain_check(inquiry, check, demand);
    }
}

void explain_allocation(const struct inquiry *inquiry)
{
    const struct shortage shortage = judge_shortage(inquiry->core, inquiry->job, inquiry->partition, inquiry->pool);
    if (!shortage.reason)
        return;
    const char *figures = arena_printf(inquiry->pool, " (its worst case is %.3f billing hours, and %.3f can be had)",
                                       shortage.needed, shortage.obtainable);
    Cause *cause = inquiry_add(inquiry, shortage.reason, shortage.lasting ? LASTING : PASSING,
                               "allocation %s cannot pay for it: %s%s", shortage.allocations, shortage.cause,
                               shortage.needed > 0 ? figures : "");
    cause->remedy = shortage.remedy;
    cause->set_on = shortage.allocations;
    cause->resource = "billing";
    PB_SET(cause, value, shortage.obtainable);
    PB_SET(cause, asked, shortage.needed);
}
