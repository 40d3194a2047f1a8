/* A waiting job's priority, and the listing that shows how it came about. docs/fairshare.md has the formulas. */
#include <math.h>

#include "cluster/node/billing.h"
#include "cluster/policy/fairshare.h"
#include "cluster/policy/state.h"
#include "cluster/policy/tally.h"
#include "cluster/select/shape.h"
#include "proto/share.pb-c.h"

/* With priority/basic, a priority is this less the time of submission. */
#define FIRST_IN_PRIORITY 0xffff0000U
#define HIGHEST_PRIORITY (UINT32_MAX - 2.0)

static double part(double amount, double whole)
{
    return whole > 0 ? fmin(amount / whole, 1) : 0;
}

static double normalized(const struct core *core, enum priority_flag unless, double amount, double whole)
{
    return core->conf->priority.flags & unless ? amount : part(amount, whole);
}

static const Placement *least_of(const struct job *job)
{
    const struct shape *shape = job->components[0].spec->shape;
    return shape ? shape->least : NULL;
}

static double age_factor(const struct core *core, const struct job *job)
{
    int64_t start = tally_accrual_start(core, job);
    int64_t age = start ? priority_age_time(core) - start : 0;
    return age > 0 ? part((double)age, MAX(core->conf->priority.max_age, 1)) : 0;
}

static double size_factor(const struct core *core, const struct job *job)
{
    const struct priority_conf *conf = &core->conf->priority;
    const Placement *least = least_of(job);
    if (!least || !conf->weight_job_size)
        return 0;
    double cpus = part((double)tres_count(TRES_LIST(least, resources), "cpu"), (double)core->machine->total_cpus);
    double nodes = part((double)tres_count(TRES_LIST(least, resources), "node"), (double)core->machine->node_count);
    double size =
        conf->flags & PRIORITY_SMALL_RELATIVE_TO_TIME ? cpus / fmax(reckoned_minutes(job), 1) : (cpus + nodes) / 2;
    return conf->favor_small ? 1 - size : size;
}

static double partition_factor(const struct core *core, const struct partition *partition)
{
    uint32_t top = 0;
    if (!core->conf->priority.weight_partition)
        return 0;
    EACH_ITEM (const struct partition, other, core->machine->partitions)
        top = MAX(top, other->conf->priority_job_factor);
    return normalized(core, PRIORITY_NO_NORMAL_PART, partition->conf->priority_job_factor, top);
}

static double resource_factor(const struct core *core, const struct job *job, const struct partition *partition,
                              const char *resource)
{
    const Placement *least = least_of(job);
    double amount = least ? placement_amount(core, least, partition->conf->name, resource) : 0;
    return normalized(core, PRIORITY_NO_NORMAL_TRES, amount,
                      (double)tres_count(partition_capacity(core, partition), resource));
}

/* All but those of resources. A factor whose weight is zero stays zero. */
static Factors factors_of(struct core *core, const struct job *job, const struct partition *partition)
{
    const struct priority_conf *conf = &core->conf->priority;
    const struct policy_index *policy_index = core->policy->policy_index;
    const struct binding *binding = tally_binding(core, job, 0, partition->conf->name);
    Factors factors = FACTORS__INIT;

    factors.age = conf->weight_age ? age_factor(core, job) : 0;
    factors.size = size_factor(core, job);
    factors.partition = partition_factor(core, partition);
    if (binding->node && conf->weight_fairshare)
        factors.fairshare = fairshare_factor(core, binding->node);
    if (binding->node && conf->weight_assoc)
        factors.association = normalized(core, PRIORITY_NO_NORMAL_ASSOC, binding->node->association->priority,
                                         policy_index->top_association_priority);
    if (binding->qos && conf->weight_qos)
        factors.qos = normalized(core, PRIORITY_NO_NORMAL_QOS, binding->qos->priority, policy_index->top_qos_priority);
    return factors;
}

/* What a priority is the sum of. */
static const char *const term_names[] = {
    "age",       "association priority", "fairshare", "job size", "partition", "QOS",
    "resources", "site factor",          "nice value"};

struct terms {
    double of[G_N_ELEMENTS(term_names)];
};

static struct terms terms_of(struct core *core, const struct job *job, const struct partition *partition)
{
    const struct priority_conf *conf = &core->conf->priority;
    const struct weights weights = billing_weights(core, conf->weight_tres);
    const Factors factors = factors_of(core, job, partition);
    double resources = 0;
    for (size_t i = 0; i < weights.count; i++)
        resources += weights.items[i].each * resource_factor(core, job, partition, weights.items[i].resource);
    return (struct terms){{conf->weight_age * factors.age, conf->weight_assoc * factors.association,
                           conf->weight_fairshare * factors.fairshare, conf->weight_job_size * factors.size,
                           conf->weight_partition * factors.partition, conf->weight_qos * factors.qos, resources,
                           job_spec(job)->site_factor, -(double)job_spec(job)->nice}};
}

static double weighted_sum(struct core *core, const struct job *job, const struct partition *partition)
{
    const struct terms terms = terms_of(core, job, partition);
    double sum = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(terms.of); i++)
        sum += terms.of[i];
    return sum;
}

const char *policy_leading_factor(struct core *core, const struct job *leader, const struct partition *leader_partition,
                                  const struct job *job, const struct partition *partition)
{
    if (job_spec(leader)->priority || job_spec(job)->priority)
        return "a priority that an operator has set";
    if (core->conf->priority.type != PRIORITY_MULTIFACTOR)
        return leader->status.submit_time < job->status.submit_time ? "order of submission" : "nice value";
    const struct terms ahead = terms_of(core, leader, leader_partition), behind = terms_of(core, job, partition);
    size_t best = 0;
    for (size_t i = 1; i < G_N_ELEMENTS(ahead.of); i++)
        best = ahead.of[i] - behind.of[i] > ahead.of[best] - behind.of[best] ? i : best;
    return term_names[best];
}

uint32_t policy_priority(struct core *core, const struct job *job, const struct partition *partition)
{
    double priority = core->conf->priority.type == PRIORITY_MULTIFACTOR
                          ? weighted_sum(core, job, partition)
                          : FIRST_IN_PRIORITY - (double)job->status.submit_time - job_spec(job)->nice;
    return (uint32_t)CLAMP(priority, 1, HIGHEST_PRIORITY);
}

static void add_figure(arena *pool, Factors *factors, const char *name, double value)
{
    Figure *figure = PB_NEW(pool, figure);
    figure->name = name;
    figure->value = value;
    PB_ADD(pool, factors, resources, figure);
}

JobPriority *policy_explain_priority(struct core *core, const struct job *job, const struct partition *partition,
                                     arena *pool)
{
    const JobSpec *spec = job_spec(job);
    const struct weights resources = billing_weights(core, core->conf->priority.weight_tres);
    JobPriority *row = PB_NEW(pool, job_priority);
    row->id = job_id(job);
    row->partition = partition->conf->name;
    row->user = job_owner(job);
    row->priority = spec->priority;
    row->factors = PB_NEW(pool, factors);
    if (spec->priority)
        return row;

    row->priority = policy_priority(core, job, partition);
    row->site = spec->site_factor;
    row->nice = spec->nice;
    *row->factors = factors_of(core, job, partition);
    for (size_t i = 0; i < resources.count; i++) {
        const char *resource = resources.items[i].resource;
        add_figure(pool, row->factors, resource, resource_factor(core, job, partition, resource));
    }
    return row;
}

Factors *policy_priority_weights(const struct core *core, arena *pool)
{
    const struct priority_conf *conf = &core->conf->priority;
    const struct weights resources = billing_weights(core, conf->weight_tres);
    Factors *weights = PB_NEW(pool, factors);

    weights->age = conf->weight_age;
    weights->association = conf->weight_assoc;
    weights->fairshare = conf->weight_fairshare;
    weights->size = conf->weight_job_size;
    weights->partition = conf->weight_partition;
    weights->qos = conf->weight_qos;
    for (size_t i = 0; i < resources.count; i++)
        add_figure(pool, weights, resources.items[i].resource, resources.items[i].each);
    return weights;
}
