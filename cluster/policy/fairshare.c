#include "cluster/policy/fairshare.h"

#include <math.h>

#include "cluster/node/billing.h"
#include "cluster/node/resources.h"
#include "cluster/policy/state.h"
#include "cluster/policy/usage.h"
#include "common/policy/fairshare.h"

/* A larger tree is worked out less often than once a second. */
#define ASSOCIATIONS_PER_SECOND 5000

/* Decay alone leaves factors as they are, but for rounding. */
#define LEAST_CHANGE 1e-9

struct priority_inputs {
    struct fairshare *shares; /* by the index of a tree's node; NULL until they are needed */
    int64_t shares_at;
    int64_t aged_at;
    GHashTable *capacities; /* partition to struct tres_list */
    arena *pool;
};

struct priority_inputs *priority_inputs_new(void)
{
    struct priority_inputs *priority_inputs = g_new0(struct priority_inputs, 1);
    priority_inputs->capacities = g_hash_table_new(NULL, NULL);
    priority_inputs->pool = arena_new();
    return priority_inputs;
}

void priority_inputs_free(struct priority_inputs *priority_inputs)
{
    g_free(priority_inputs->shares);
    g_hash_table_unref(priority_inputs->capacities);
    arena_free(priority_inputs->pool);
    g_free(priority_inputs);
}

void priority_inputs_forget(struct priority_inputs *priority_inputs)
{
    g_clear_pointer(&priority_inputs->shares, g_free);
}

ClusterSettings policy_fairshare_settings(const struct core *core)
{
    const struct priority_conf *conf = &core->conf->priority;
    return (ClusterSettings){
        .half_life = conf->decay_half_life,
        .fair_tree = !(conf->flags & PRIORITY_NO_FAIR_TREE),
        .depth_oblivious = (conf->flags & PRIORITY_DEPTH_OBLIVIOUS) != 0,
        .local_usage = (conf->flags & PRIORITY_LOCAL_USAGE) != 0,
        .dampening_factor = conf->dampening_factor,
    };
}

static struct fairshare *compute_shares(struct core *core)
{
    const struct tree *tree = core->policy->policy_index->tree;
    const ClusterSettings settings = policy_fairshare_settings(core);
    g_autofree double *usage = past_usage_by_association(core, tree);
    return fairshare_compute(tree, usage, &settings);
}

double fairshare_factor(struct core *core, const struct tree_node *node)
{
    struct priority_inputs *priority_inputs = core->policy->priority_inputs;
    if (!priority_inputs->shares)
        priority_inputs->shares = compute_shares(core);
    return priority_inputs->shares[node->index].factor;
}

static bool factors_differ(const struct fairshare *left, const struct fairshare *right, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fabs(left[i].factor - right[i].factor) > LEAST_CHANGE)
            return true;
    return false;
}

void priority_inputs_note_usage(struct core *core)
{
    struct priority_inputs *priority_inputs = core->policy->priority_inputs;
    size_t count = core->policy->policy_index->tree->count;
    bool too_soon = core->now <= priority_inputs->shares_at + (int64_t)(count / ASSOCIATIONS_PER_SECOND);
    if (!priority_inputs->shares || too_soon || !past_usage_take_news(core))
        return;

    g_autofree struct fairshare *old = priority_inputs->shares;
    priority_inputs->shares = compute_shares(core);
    priority_inputs->shares_at = core->now;
    if (factors_differ(old, priority_inputs->shares, count))
        core->sched_needs.priorities = true;
}

void priority_inputs_tick(struct core *core)
{
    struct priority_inputs *priority_inputs = core->policy->priority_inputs;
    const struct priority_conf *conf = &core->conf->priority;
    priority_inputs_note_usage(core);
    if (conf->type == PRIORITY_MULTIFACTOR && conf->weight_age &&
        core->now >= priority_age_time(core) + conf->calc_period) {
        priority_inputs->aged_at = core->now;
        core->sched_needs.priorities = true;
    }
}

int64_t priority_age_time(const struct core *core)
{
    return MAX(core->policy->priority_inputs->aged_at, core->started_at);
}

struct tres_list partition_capacity(const struct core *core, const struct partition *partition)
{
    struct priority_inputs *priority_inputs = core->policy->priority_inputs;
    struct tres_list *capacity = g_hash_table_lookup(priority_inputs->capacities, partition);
    if (!capacity) {
        const struct tres_list whole = core->machine->resources;
        capacity = ARENA_NEW(priority_inputs->pool, struct tres_list, 1);
        *capacity = resources_of_nodes(core->machine, partition->nodes, priority_inputs->pool);
        for (size_t i = 0; i < whole.count; i++)
            if (g_str_has_prefix(whole.items[i]->name, "license/"))
                tres_set(priority_inputs->pool, capacity, whole.items[i]->name, whole.items[i]->count);
        double billing = billing_of(core, partition, capacity->items, capacity->count);
        tres_set(priority_inputs->pool, capacity, "billing", (uint64_t)billing);
        g_hash_table_insert(priority_inputs->capacities, (struct partition *)partition, capacity);
    }
    return *capacity;
}
