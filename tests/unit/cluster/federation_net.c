#include "tests/unit/cluster/federation_net.h"

#include "common/base/limits.h"
#include "tests/unit/cluster/accounts.h"
#include "tests/unit/cluster/bank.h"

enum {
    ONE_IN = 10, /* the odds of each fault, for each message */
    LONGEST_DELAY_MS = 12000,
    /* A restart has every peer repeat itself, and each repeat can cause a crash: unbounded, that may never die down. */
    MAX_CRASHES_AT_ONCE = 20,
};

static void federate(struct net *net, struct rig *rig)
{
    Policy *policy = net->bank ? accounts_plain_policy(rig->pool) : PB_NEW(rig->pool, policy);
    policy->members = NULL;
    policy->n_members = 0;
    for (size_t i = 0; net->bank && i < net->bank->count; i++)
        PB_ADD(rig->pool, policy, allocations, net->bank->allocations[i]);
    policy->version = PB_NEW(rig->pool, position);
    policy->version->incarnation = policy->version->number = net->policy_version;
    policy->cluster = rig->core->name;
    policy->federation = "test";
    for (size_t i = 0; i < net->count; i++) {
        Member *member = PB_NEW(rig->pool, member);
        member->cluster = net->rigs[i]->core->name;
        member->number = i + 1;
        PB_ADD(rig->pool, policy, members, member);
    }
    rig_tell(rig, FROM_DBD, VERB__POLICY_PUT, policy);
}

void net_publish(struct net *net)
{
    net->policy_version++;
    for (size_t i = 0; i < net->count; i++)
        federate(net, net->rigs[i]);
}

struct net *net_new(uint32_t seed, size_t count, const char *more_conf)
{
    struct net *net = g_new0(struct net, 1);
    net->seed = seed;
    net->dice = g_rand_new_with_seed(seed);
    net->count = count;
    net->packets = g_array_new(false, false, sizeof(struct packet));
    for (size_t i = 0; i < count; i++) {
        g_autofree char *conf = g_strdup_printf("ClusterName=c%zu\nNodeName=n[1-2] CPUs=2 Features=c%zu\n"
                                                "PartitionName=all Nodes=ALL Default=YES\n%s",
                                                i + 1, i + 1, more_conf);
        net->rigs[i] = rig_new(conf);
        net->rigs[i]->keeps_beacons = true;
    }
    net->now_ms = net->rigs[0]->now_ms;
    net_publish(net);
    net_run(net, 1);
    return net;
}

void net_free(struct net *net)
{
    for (size_t i = 0; i < net->count; i++)
        rig_free(net->rigs[i]);
    g_array_unref(net->packets);
    g_rand_free(net->dice);
    g_free(net);
}

uint32_t net_roll(struct net *net, uint32_t bound)
{
    return g_rand_int_range(net->dice, 0, (int32_t)bound);
}

static bool strikes(struct net *net)
{
    return net->faulty && net_roll(net, ONE_IN) == 0;
}

void net_post(struct net *net, size_t from, size_t to, const Envelope *envelope)
{
    for (int copies = 1 - strikes(net) + strikes(net); copies > 0; copies--) {
        struct packet packet = {from, to, envelope, net->now_ms + (strikes(net) ? net_roll(net, LONGEST_DELAY_MS) : 0)};
        g_array_append_val(net->packets, packet);
    }
}

/* A controller walks its peers in no fixed order, so the network takes each one's messages by recipient. */
static void collect(struct net *net)
{
    for (size_t from = 0; from < net->count; from++) {
        GPtrArray *sent = net->rigs[from]->sent;
        for (size_t to = 0; to < net->count && sent->len; to++)
            EACH_ITEM (const struct effect, effect, sent)
                if (to != from && (effect->to.role == ROLE_EVERYONE || effect->to.cluster == net->rigs[to]->core->name))
                    net_post(net, from, to, effect->envelope);
        EACH_ITEM (const struct effect, effect, sent)
            if (net->bank && (effect->to.role == ROLE_EVERYONE || effect->to.role == ROLE_DBD))
                net_post(net, from, NET_DBD, effect->envelope);
        g_ptr_array_set_size(sent, 0);
    }
}

static void deliver(struct net *net, struct packet packet)
{
    if (net->side[packet.from] != net->side[packet.to])
        return;
    if (packet.to == NET_DBD) {
        bank_take(net, packet.from, packet.envelope);
        return;
    }
    struct address from = FROM_DBD;
    if (packet.from != NET_DBD)
        from = (struct address){ROLE_CTLD, g_intern_string("local"), net->rigs[packet.from]->core->name};
    struct rig *rig = net->rigs[packet.to];
    rig_deliver(rig, from, packet.envelope);
    net->delivered += packet.envelope->verb != VERB__CLUSTER_BEACON;

    /* A crash comes either before the commit, or between the commit and its effects. */
    bool crashes = packet.envelope->verb != VERB__CLUSTER_BEACON && strikes(net) && net_roll(net, 3) == 0 &&
                   net->crashes++ < MAX_CRASHES_AT_ONCE;
    rig->effects_lost = crashes;
    if (!crashes || net_roll(net, 2))
        rig_settle(rig);
    rig->effects_lost = false;
    if (crashes)
        rig_restart(rig, NULL);
}

bool net_step(struct net *net)
{
    collect(net);
    size_t count = net->packets->len, first = count && net->faulty && net_roll(net, 3) == 0 ? net_roll(net, count) : 0;
    for (size_t i = 0; i < count; i++) {
        size_t index = (first + i) % count;
        struct packet packet = g_array_index(net->packets, struct packet, index);
        if (packet.due_ms <= net->now_ms) {
            g_array_remove_index(net->packets, index);
            deliver(net, packet);
            return true;
        }
    }
    return false;
}

void net_drain(struct net *net)
{
    for (int allocation = 20000; net_step(net);)
        if (--allocation == 0)
            fail_msg("SKERRY_SEEDS=%u: the messages never settle", net->seed);
}

void net_advance(struct net *net, int64_t seconds)
{
    for (size_t i = 0; i < net->count; i++)
        rig_wait(net->rigs[i], seconds);
    net->now_ms = net->rigs[0]->now_ms;
    net->crashes = 0;
}

void net_run(struct net *net, int64_t seconds)
{
    net_drain(net);
    while (seconds-- > 0) {
        net_advance(net, 1);
        net_drain(net);
    }
}

void net_heal(struct net *net)
{
    net->faulty = false;
    for (size_t i = 0; i <= NET_DBD; i++)
        net->side[i] = false;
}

struct rig *net_origin(const struct net *net, uint32_t id)
{
    return net->rigs[(id >> JOB_ID_LOCAL_BITS) - 1];
}
