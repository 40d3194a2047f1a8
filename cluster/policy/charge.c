#include "cluster/policy/charge.h"

#include "cluster/policy/state.h"
#include "common/policy/usage.h"

struct charge {
    GPtrArray *payers; /* of struct consumer */
    GArray *rates;     /* of struct amount */
};

void policy_charge(const struct core *core, const struct job *job, size_t component, const char *partition,
                   Segment *segment, arena *pool)
{
    const struct binding *binding =
        binding_of(core, job->status.user, job->components[component].spec->message, partition);
    const Qos *partition_qos =
        binding_partition_qos(core, machine_partition(core->machine, binding->names.partition), binding->qos);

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

static void add_payer(struct core *core, struct charge *charge, struct policy_names names)
{
    g_ptr_array_add(charge->payers, past_usage_own(core, names));
}

static void add_rate(struct charge *charge, const char *counter, double rate)
{
    g_array_append_vals(charge->rates, &(struct amount){g_intern_string(counter), rate}, 1);
}

static struct charge *charge_new(struct core *core, const Segment *segment)
{
    struct charge *charge = g_new(struct charge, 1);
    *charge = (struct charge){g_ptr_array_new(), g_array_new(false, false, sizeof(struct amount))};

    for (size_t i = 0; i < segment->n_account_path; i++)
        add_payer(core, charge, (struct policy_names){segment->account_path[i]});
    if (segment->n_account_path > 0)
        add_payer(core, charge,
                  (struct policy_names){segment->account_path[segment->n_account_path - 1], segment->user,
                                        segment->association_partition});
    if (policy_index_qos(core->policy->policy_index, segment->qos))
        add_payer(core, charge, (struct policy_names){.qos = segment->qos});
    if (segment->partition_qos)
        add_payer(core, charge, (struct policy_names){.qos = segment->partition_qos});

    add_rate(charge, COUNTER_USAGE, segment->billing * segment->usage_factor);
    add_rate(charge, COUNTER_WALL, segment->usage_factor);
    for (size_t i = 0; i < segment->n_resources; i++)
        add_rate(charge, segment->resources[i]->name, (double)segment->resources[i]->count * segment->usage_factor);
    return charge;
}

static void change_rates(struct core *core, const struct charge *charge, int sign)
{
    EACH_ITEM (struct consumer, payer, charge->payers) {
        for (size_t i = 0; i < charge->rates->len; i++) {
            struct amount rate = g_array_index(charge->rates, struct amount, i);
            consumer_change_rate(core, payer, rate.resource, sign * rate.count);
        }
    }
}

void charge_follow(struct core *core, const struct job *job, size_t component, struct charge **charge)
{
    if (job->status.state != JOB_STATE__RUNNING || job->components[component].placement->n_shares == 0) {
        charge_stop(core, charge);
        return;
    }
    /* A job that only holds its nodes, until its claim is granted, has no segment yet. */
    if (*charge || !job->components[component].placement->has_segment)
        return;
    g_autoptr(arena) pool = arena_new();
    *charge =
        charge_new(core, pb_unpack(pool, &segment__descriptor, job->components[component].placement->segment, NULL));
    change_rates(core, *charge, 1);
}

void charge_stop(struct core *core, struct charge **charge)
{
    if (!*charge)
        return;
    change_rates(core, *charge, -1);
    g_ptr_array_unref((*charge)->payers);
    g_array_unref((*charge)->rates);
    g_clear_pointer(charge, g_free);
}
