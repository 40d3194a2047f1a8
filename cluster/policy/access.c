#include "cluster/policy/access.h"

#include <math.h>

#include "cluster/policy/binding.h"
#include "cluster/policy/state.h"
#include "common/allocation/allocation.h"
#include "common/policy/usage.h"
#include "common/text/list.h"
#include "common/text/number.h"

static const struct tree_node *find_association(const struct core *core, struct policy_names names,
                                                const struct partition *partition)
{
    return tree_find_for_job(core->policy->policy_index->tree, names.account, names.user, partition->conf->name);
}

/* Whether that account, or with NULL any, has an allocation for this cluster. */
static bool has_allocation(const struct core *core, const char *account)
{
    const Policy *policy = policy_current(core);
    for (size_t i = 0; policy && i < policy->n_allocations; i++)
        if ((!account || g_str_equal(policy->allocations[i]->account, account)) &&
            allocation_applies_on(policy->allocations[i], core->name))
            return true;
    return false;
}

/* Where an account decides who pays or who gets in, a job may neither claim another's, nor shed its own. Only someone
 * who has no account and names none does neither. */
static bool involves_account(const struct core *core, struct policy_names names)
{
    return names.account || g_hash_table_contains(core->policy->policy_index->tree->by_user, names.user);
}

static bool check_membership(const struct core *core, struct policy_names names, const struct partition *partition,
                             GError **err)
{
    if (find_association(core, names, partition))
        return true;
    if (!policy_current(core))
        return error_set(err, ERR__INVALID_ACCOUNT, "cluster \"%s\" has not yet had its accounts from skerry-dbd",
                         core->name);
    if (!names.account)
        return error_set(err, ERR__INVALID_ACCOUNT, "user \"%s\" has no default account on cluster \"%s\"", names.user,
                         core->name);
    return error_set(err, ERR__INVALID_ACCOUNT,
                     "user \"%s\" is not in account \"%s\" for partition \"%s\" of cluster \"%s\"", names.user,
                     names.account, partition->conf->name, core->name);
}

static bool check_association(const struct core *core, struct policy_names names, const struct partition *partition,
                              GError **err)
{
    const bool is_needed = policy_enforces(core, ENFORCE_ASSOCIATIONS) ||
                           has_allocation(core, involves_account(core, names) ? NULL : "root");
    return !is_needed || check_membership(core, names, partition, err);
}

/* Whether an allocation of this very account lets jobs fall to that QOS, which they may then use. */
static bool allocation_offers_qos(const struct core *core, const char *account, const char *qos)
{
    const Policy *policy = policy_current(core);
    for (size_t i = 0; policy && qos && i < policy->n_allocations; i++)
        if (g_strcmp0(policy->allocations[i]->exhausted_qos, qos) == 0 &&
            g_str_equal(policy->allocations[i]->account, account))
            return true;
    return false;
}

/* A QOS may be free, or lie outside an allocation. */
static bool needs_own_qos(const struct core *core, const struct tree_node *node)
{
    if (policy_enforces(core, ENFORCE_QOS))
        return true;
    while (node && !has_allocation(core, node->association->account))
        node = node->parent;
    return node != NULL;
}

static bool check_qos(const struct core *core, struct policy_names names, const struct partition *partition,
                      GError **err)
{
    const struct tree_node *node = find_association(core, names, partition);
    if (names.qos && policy_current(core) && !policy_index_qos(core->policy->policy_index, names.qos))
        return error_set(err, ERR__INVALID_QOS, "there is no QOS \"%s\"", names.qos);
    if (!node || !needs_own_qos(core, node))
        return true;
    if (!names.qos)
        return error_set(err, ERR__INVALID_QOS, "user \"%s\" has no default QOS in account \"%s\"", names.user,
                         names.account);
    for (const struct tree_node *above = node; above; above = above->parent)
        if (allocation_offers_qos(core, above->association->account, names.qos))
            return true;
    return names_include(node->association->qos, node->association->n_qos, names.qos) ||
           error_set(err, ERR__INVALID_QOS, "user \"%s\" may not use QOS \"%s\" in account \"%s\"", names.user,
                     names.qos, names.account);
}

/* Naming an account names all beneath it. */
static bool lists_account(const char *list, const char *account, const struct tree_node *node)
{
    for (; node; node = node->parent)
        if (list_contains_any_case(list, node->association->account))
            return true;
    return account && list_contains_any_case(list, account);
}

/* Here and for QOS, an Allow list makes the Deny list count for nothing. */
static bool check_partition_accounts(const struct core *core, struct policy_names names,
                                     const struct partition *partition, GError **err)
{
    const struct partition_conf *conf = partition->conf;
    const char *list = conf->allow_accounts ? conf->allow_accounts : conf->deny_accounts;
    if (!list)
        return true;
    if (lists_account(list, names.account, find_association(core, names, partition)) == !!conf->allow_accounts)
        return !involves_account(core, names) || check_membership(core, names, partition, err);
    return error_set(err, ERR__INVALID_ACCOUNT, "partition \"%s\" is not open to account \"%s\"", conf->name,
                     names.account ? names.account : "");
}

static bool check_partition_qos(const struct core *core G_GNUC_UNUSED, struct policy_names names,
                                const struct partition *partition, GError **err)
{
    const struct partition_conf *conf = partition->conf;
    const char *list = conf->allow_qos ? conf->allow_qos : conf->deny_qos;
    if (!list || (names.qos && list_contains_any_case(list, names.qos)) == !!conf->allow_qos)
        return true;
    return error_set(err, ERR__INVALID_QOS, "partition \"%s\" is not open to QOS \"%s\"", conf->name,
                     names.qos ? names.qos : "");
}

static const struct {
    bool (*passes)(const struct core *, struct policy_names, const struct partition *, GError **);
    const char *reason;
} gates[] = {
    {check_association, "InvalidAccount"},
    {check_qos, "InvalidQOS"},
    {check_partition_accounts, "AccountNotAllowed"},
    {check_partition_qos, "QOSNotAllowed"},
};

const char *access_fault(const struct core *core, struct policy_names names, const struct partition *partition,
                         GError **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(gates); i++)
        if (!gates[i].passes(core, names, partition, err))
            return gates[i].reason;
    return NULL;
}

/* Accounts and QOS are kept in lower case. An empty name is none. */
static const char *given_name(const char *name, arena *pool)
{
    return name && *name ? arena_adopt(pool, g_ascii_strdown(name, -1)) : NULL;
}

static const char *default_qos(const struct policy_index *policy_index, const struct tree_node *node)
{
    if (node && node->association->default_qos)
        return node->association->default_qos;
    if (node && node->association->n_qos == 1)
        return node->association->qos[0];
    return policy_index_qos(policy_index, "normal") ? "normal" : NULL;
}

const char *policy_default_account(const struct core *core, const char *user)
{
    return tree_default_account(core->policy->policy_index->tree, user);
}

const char *policy_default_qos(const struct core *core, const char *user, const char *account)
{
    const struct policy_index *policy_index = core->policy->policy_index;
    g_autofree char *given = account ? g_ascii_strdown(account, -1) : NULL;
    const char *name = given ? given : policy_default_account(core, user);
    return default_qos(policy_index, name ? tree_find_for_job(policy_index->tree, name, user, NULL) : NULL);
}

static bool complete_wckey(const struct core *core, const char *user, JobSpec *spec, arena *pool, GError **err)
{
    const PolicyUser *record = policy_index_user(core->policy->policy_index, user);
    bool enforced = policy_enforces(core, ENFORCE_WCKEYS);
    if (!spec->wckey && record && (enforced || core->conf->track_wckey))
        spec->wckey = arena_strdup(pool, record->default_wckey);
    if (!enforced)
        return true;
    if (!spec->wckey)
        return error_set(err, ERR__INVALID_WCKEY, "user \"%s\" has no default wckey", user);
    return (record && names_include(record->wckeys, record->n_wckeys, spec->wckey)) ||
           error_set(err, ERR__INVALID_WCKEY, "user \"%s\" may not use wckey \"%s\"", user, spec->wckey);
}

/* How much of a resource the spec plainly asks for. It has no shape yet, so only these are known. */
static double plain_amount(const JobSpec *spec, const char *resource)
{
    double nodes = PB_GET(spec, min_nodes, 1);
    if (g_str_equal(resource, "cpu"))
        return PB_GET(spec, tasks, nodes * PB_GET(spec, tasks_per_node, 1)) * PB_GET(spec, cpus_per_task, 1);
    if (g_str_equal(resource, "node"))
        return nodes;
    return g_str_equal(resource, COUNTER_WALL);
}

static void complete_time_limit(const struct binding *binding, const struct partition_conf *partition, JobSpec *spec)
{
    double longest = UNLIMITED;
    EACH_CHECK (check, binding) {
        double amount = plain_amount(spec, check->resource);
        if ((check->kind->traits & LIMIT_ON_JOB_TIME) && amount > 0)
            longest = fmin(longest, fmax(floor(check->limit / amount), 1));
    }
    uint32_t ceiling = qos_has_flag(binding->qos, "PartitionTimeLimit") ? UNLIMITED : partition->max_time;
    if (longest < (partition->default_time ? partition->default_time : ceiling))
        PB_SET(spec, time_limit, (uint32_t)longest);
}

bool policy_complete(const struct core *core, const char *user, const struct partition *partition, JobSpec *spec,
                     arena *pool, GError **err)
{
    const struct policy_index *policy_index = core->policy->policy_index;
    struct policy_names names = {given_name(spec->account, pool), user, NULL, given_name(spec->qos, pool)};
    if (!names.account)
        names.account = arena_strdup(pool, tree_default_account(policy_index->tree, user));
    if (!names.qos)
        names.qos = arena_strdup(pool, default_qos(policy_index, find_association(core, names, partition)));
    if (access_fault(core, names, partition, err))
        return false;
    if (qos_has_flag(policy_index_qos(policy_index, names.qos), "RequiresReservation") && !spec->reservation)
        return error_set(err, ERR__INVALID_QOS, "QOS \"%s\" is only for jobs in a reservation", names.qos);

    spec->account = names.account;
    spec->qos = names.qos;
    if (!spec->has_time_limit)
        complete_time_limit(binding_of(core, user, spec, partition->conf->name), partition->conf, spec);
    return complete_wckey(core, user, spec, pool, err);
}

bool policy_qos_has_flag(const struct core *core, const JobSpec *spec, const char *flag)
{
    return qos_has_flag(policy_index_qos(core->policy->policy_index, spec->qos), flag);
}
