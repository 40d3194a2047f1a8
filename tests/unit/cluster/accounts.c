#include "tests/unit/cluster/accounts.h"

#include "cluster/policy/policy.h"

static const char base_conf[] = "ClusterName=alpha\n"
                                "SelectTypeParameters=CR_CPU_Memory\n"
                                "DefMemPerCPU=100\n"
                                "GresTypes=gpu\n"
                                "Licenses=matlab:9\n"
                                "AccountingStorageTRES=gres/gpu,license/matlab\n"
                                "AccountingStorageEnforce=limits,qos\n"
                                "PriorityType=priority/multifactor\n"
                                "PriorityFlags=NO_FAIR_TREE\n"
                                "PriorityDecayHalfLife=0\n"
                                "PriorityCalcPeriod=1\n"
                                "NodeName=n[1-4] CPUs=4 RealMemory=4000 Gres=gpu:2\n"
                                "PartitionName=batch Nodes=ALL Default=YES MaxTime=100\n"
                                "PartitionName=gated Nodes=ALL MaxTime=100 QOS=gate PriorityJobFactor=4\n"
                                "PartitionName=dear Nodes=ALL MaxTime=100 TRESBillingWeights=CPU=2.5\n"
                                "PartitionName=closed Nodes=ALL AllowAccounts=science DenyQos=high\n"
                                "PartitionName=nochem Nodes=ALL DenyAccounts=chem\n";

static void add_association(Policy *policy, uint32_t parent, const char *account, const char *user, arena *pool)
{
    Association *association = PB_NEW(pool, association);
    rig_set_fields(association, "shares=1 qos=normal,high is_default=1", pool);
    association->id = policy->n_associations + 1;
    association->has_parent = parent != 0;
    association->parent = parent;
    association->account = account;
    association->user = user;
    association->limits = PB_NEW(pool, limits);
    PB_ADD(pool, policy, associations, association);
}

Policy *accounts_plain_policy(arena *pool)
{
    static const char *const qos_names[] = {"normal", "high", "gate"};
    static const char *const clusters[] = {"alpha", "beta"};
    Policy *policy = PB_NEW(pool, policy);
    policy->cluster = "alpha";
    policy->version = PB_NEW(pool, position);
    add_association(policy, 0, "root", NULL, pool);
    add_association(policy, 1, "science", NULL, pool);
    add_association(policy, 2, "phys", NULL, pool);
    add_association(policy, 2, "chem", NULL, pool);
    add_association(policy, 3, "phys", "ann", pool);
    add_association(policy, 3, "phys", "bob", pool);
    add_association(policy, 4, "chem", "cat", pool);
    for (size_t i = 0; i < G_N_ELEMENTS(qos_names); i++) {
        PB_ADD(pool, policy, qos, PB_NEW(pool, qos));
        policy->qos[i]->name = qos_names[i];
        policy->qos[i]->limits = PB_NEW(pool, limits);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(clusters); i++) {
        PB_ADD(pool, policy, members, PB_NEW(pool, member));
        policy->members[i]->cluster = clusters[i];
        policy->members[i]->number = i + 1;
    }
    return policy;
}

static void apply_setting(Policy *policy, const char *setting, arena *pool)
{
    size_t length = strcspn(setting, ":!");
    const char *name = arena_printf(pool, "%.*s", (int)length, setting);
    bool own = setting[length] == '!';
    for (size_t i = 0; i < policy->n_qos; i++)
        if (g_str_equal(policy->qos[i]->name, name))
            rig_set_fields(own ? (void *)policy->qos[i] : policy->qos[i]->limits, setting + length + 2, pool);
    for (size_t i = 0; i < policy->n_associations; i++) {
        Association *association = policy->associations[i];
        if (g_str_equal(association->user ? association->user : association->account, name))
            rig_set_fields(own ? (void *)association : association->limits, setting + length + 2, pool);
    }
}

void accounts_set(struct rig *cluster, const char *settings)
{
    const Policy *last = policy_current(cluster->core);
    Policy *policy = accounts_plain_policy(cluster->pool);
    g_auto(GStrv) each = g_strsplit(settings, "; ", -1);
    policy->version->number = last ? last->version->number + 1 : 1;
    for (char **setting = each; *setting; setting++)
        apply_setting(policy, *setting, cluster->pool);
    rig_tell(cluster, FROM_DBD, VERB__POLICY_PUT, policy);
}

struct rig *accounts_start(const char *more_conf, const char *settings)
{
    g_autofree char *conf = g_strconcat(base_conf, more_conf, NULL);
    struct rig *cluster = rig_new(conf);
    accounts_set(cluster, settings);
    return cluster;
}
