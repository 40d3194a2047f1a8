#include "cluster/policy/index.h"

#include "cluster/policy/binding.h"
#include "cluster/policy/meter.h"
#include "common/base/pb.h"

static void index_policy(struct policy_index *policy_index, const Policy *policy)
{
    policy_index->tree = tree_new(policy);
    policy_index->people = people_new(policy->people);
    for (size_t i = 0; i < policy->n_associations; i++)
        policy_index->top_association_priority =
            MAX(policy_index->top_association_priority, policy->associations[i]->priority);
    for (size_t i = 0; i < policy->n_qos; i++) {
        g_hash_table_insert(policy_index->qos, (char *)policy->qos[i]->name, policy->qos[i]);
        policy_index->top_qos_priority = MAX(policy_index->top_qos_priority, policy->qos[i]->priority);
    }
    for (size_t i = 0; i < policy->n_users; i++)
        g_hash_table_insert(policy_index->users, (char *)policy->users[i]->name, policy->users[i]);
}

struct policy_index *policy_index_new(const Policy *policy, uint64_t edition)
{
    struct policy_index *policy_index = g_new0(struct policy_index, 1);
    policy_index->edition = edition;
    policy_index->pool = arena_new();
    policy_index->policy = pb_copy(policy_index->pool, policy);
    policy_index->qos = g_hash_table_new(g_str_hash, g_str_equal);
    policy_index->users = g_hash_table_new(g_str_hash, g_str_equal);
    policy_index->standings = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)privileges_free);
    policy_index->meters = meters_new();
    policy_index->bindings = bindings_new();
    index_policy(policy_index, policy ? policy_index->policy : PB_NEW(policy_index->pool, policy));
    return policy_index;
}

void policy_index_free(struct policy_index *policy_index)
{
    g_hash_table_unref(policy_index->bindings);
    g_hash_table_unref(policy_index->meters);
    g_hash_table_unref(policy_index->standings);
    g_hash_table_unref(policy_index->users);
    g_hash_table_unref(policy_index->qos);
    people_free(policy_index->people);
    tree_free(policy_index->tree);
    arena_free(policy_index->pool);
    g_free(policy_index);
}

const Qos *policy_index_qos(const struct policy_index *policy_index, const char *name)
{
    return name ? g_hash_table_lookup(policy_index->qos, name) : NULL;
}

const PolicyUser *policy_index_user(const struct policy_index *policy_index, const char *name)
{
    return name ? g_hash_table_lookup(policy_index->users, name) : NULL;
}

bool qos_has_flag(const Qos *qos, const char *flag)
{
    return qos && names_include(qos->flags, qos->n_flags, flag);
}

double qos_usage_factor(const Qos *qos)
{
    return qos ? qos->usage_factor : 1;
}

bool names_include(const char *const *names, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_ascii_strcasecmp(names[i], name) == 0)
            return true;
    return false;
}
