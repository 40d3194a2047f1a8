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

struct ranking {
    struct fairshare *shares; /* by the index of a tree's node; NULL until they are needed */
    int64_t shares_at;
    int64_t aged_at;
    GHashTable *capacities; /* partition to struct tres_list */
    arena *pool;
};

struct ranking *ranking_new(void)
{
    struct ranking *ranking = g_new0(struct ranking, 1);
    ranking->capacities = g_hash_table_new(NULL, NULL);
    ranking->pool = arena_new();
    return ranking;
}

void ranking_free(struct ranking *ranking)
{
    g_free(ranking->shares);
    g_hash_table_unref(ranking->capacities);
    arena_free(ranking->pool);
    g_free(ranking);
}

void ranking_forget(struct ranking *ranking)
{
    g_clear_pointer(&ranking->shares, g_free);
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
    const struct tree *tree = core->policy->book->tree;
    const ClusterSettings settings = policy_fairshare_settings(core);
    g_autofree double *usage = consumption_by_association(core, tree);
    return fairshare_compute(tree, usage, &settings);
}

double ranking_fairshare(struct core *core, const struct tree_node *node)
{
    struct ranking *ranking = core->policy->ranking;
    if (!ranking->shares)
        ranking->shares = compute_shares(core);
    return ranking->shares[node->index].factor;
}

static bool factors_differ(const struct fairshare *left, const struct fairshare *right, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fabs(left[i].factor - right[i].factor) > LEAST_CHANGE)
            return true;
    return false;
}

void ranking_note_usage(struct core *core)
{
    struct ranking *ranking = core->policy->ranking;
    size_t count = core->policy->book->tree->count;
    bool too_soon = core->now <= ranking->shares_at + (int64_t)(count / ASSOCIATIONS_PER_SECOND);
    if (!ranking->shares || too_soon || !consumption_take_news(core))
        return;

    g_autofree struct fairshare *old = ranking->shares;
    ranking->shares = compute_shares(core);
    ranking->shares_at = core->now;
    if (factors_differ(old, ranking->shares, count))
        core->sched_needs.priorities = true;
}

void ranking_tick(struct core *core)
{
    struct ranking *ranking = core->policy->ranking;
    const struct priority_conf *conf = &core->conf->priority;
    ranking_note_usage(core);
    if (conf->type == PRIORITY_MULTIFACTOR && conf->weight_age && core->now >= ranking_time(core) + conf->calc_period) {
        ranking->aged_at = core->now;
        core->sched_needs.priorities = true;
    }
}

int64_t ranking_time(const struct core *core)
{
    return MAX(core->policy->ranking->aged_at, core->started_at);
}

struct tres_list ranking_capacity(const struct core *core, const struct partition *partition)
{
    struct ranking *ranking = core->policy->ranking;
    struct tres_list *capacity = g_hash_table_lookup(ranking->capacities, partition);
    if (!capacity) {
        const struct tres_list whole = core->machine->resources;
        capacity = ARENA_NEW(ranking->pool, struct tres_list, 1);
        *capacity = resources_of_nodes(core->machine, partition->nodes, ranking->pool);
        for (size_t i = 0; i < whole.count; i++)
            if (g_str_has_prefix(whole.items[i]->name, "license/"))
                tres_set(ranking->pool, capacity, whole.items[i]->name, whole.items[i]->count);
        double billing = policy_billing(core, partition, capacity->items, capacity->count);
        tres_set(ranking->pool, capacity, "billing", (uint64_t)billing);
        g_hash_table_insert(ranking->capacities, (struct partition *)partition, capacity);
    }
    return *capacity;
}
