#include "cluster/policy/charge.h"

#include "cluster/policy/state.h"
#include "common/policy/usage.h"

struct charge {
    uint32_t segment;
    struct footprint *footprint;
    GPtrArray *payers; /* of struct consumer */
};

double policy_billing(const struct core *core, const struct partition *partition, Tres *const *resources, size_t count)
{
    return weights_bill(policy_weights(core, partition ? partition->conf->billing_weights : NULL),
                        (struct tres_list){count, (Tres **)resources}, core->conf->priority.flags & PRIORITY_MAX_TRES);
}

static const Qos *partition_qos_of(const struct core *core, const struct binding *binding)
{
    return binding_partition_qos(core, machine_partition(core->machine, binding->names.partition), binding->qos);
}

void policy_charge(const struct core *core, const struct job *job, size_t component, Segment *segment, arena *pool)
{
    const struct component *part = &job->components[component];
    const struct binding *binding =
        binding_of(core, job->status.user, part->spec->message, part->allocation->partition);
    const Qos *partition_qos = partition_qos_of(core, binding);

    segment->usage_factor = qos_usage_factor(binding->qos);
    segment->partition_qos = partition_qos ? arena_strdup(pool, partition_qos->name) : NULL;
    if (!binding->node)
        return;
    segment->association_partition = arena_strdup(pool, binding->node->names.partition);
    segment->n_account_path = binding->node->depth;
    segment->account_path = ARENA_NEW(pool, const char *, binding->node->depth);
    for (const struct tree_node *above = binding->node->parent; above; above = above->parent)
        segment->account_path[above->depth] = arena_strdup(pool, above->names.account);
}

static GPtrArray *find_payers(const struct core *core, const struct binding *binding)
{
    GPtrArray *payers = g_ptr_array_new();
    const Qos *both[] = {binding->qos, partition_qos_of(core, binding)};
    for (const struct tree_node *node = binding->node; node; node = node->parent)
        g_ptr_array_add(payers, consumption_own(core, node->names));
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++)
        if (both[i])
            g_ptr_array_add(payers, consumption_own(core, (struct policy_names){.qos = both[i]->name}));
    return payers;
}

static void change_rates(struct core *core, const struct charge *charge, int sign)
{
    const struct footprint *footprint = charge->footprint;
    const char *usage = g_intern_static_string(COUNTER_USAGE);
    double factor = sign * footprint->usage_factor;

    EACH_ITEM (struct consumer, payer, charge->payers) {
        consumer_change_rate(core, payer, usage, footprint->billing * factor);
        for (size_t i = 0; i < footprint->amounts->len; i++) {
            struct amount amount = g_array_index(footprint->amounts, struct amount, i);
            consumer_change_rate(core, payer, amount.resource, amount.count * factor);
        }
    }
}

void charge_follow(struct core *core, const struct job *job, size_t component, const struct binding *binding,
                   struct charge **charge)
{
    bool is_running = job->status.state == JOB_STATE__RUNNING;
    if (is_running && *charge && (*charge)->segment == job->run->status.segment)
        return;
    charge_stop(core, charge);
    if (!is_running)
        return;

    *charge = g_new(struct charge, 1);
    (*charge)->segment = job->run->status.segment;
    (*charge)->footprint = footprint_new(core, job, component, job->components[component].allocation);
    (*charge)->payers = find_payers(core, binding);
    change_rates(core, *charge, 1);
}

void charge_stop(struct core *core, struct charge **charge)
{
    if (!*charge)
        return;
    change_rates(core, *charge, -1);
    footprint_free((*charge)->footprint);
    g_ptr_array_unref((*charge)->payers);
    g_clear_pointer(charge, g_free);
}
