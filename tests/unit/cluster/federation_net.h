/* Several rigs as one federation, on a network that drops, delays, repeats, reorders and splits, all by a seed. */
#pragma once

#include "tests/unit/cluster/rig.h"

#define NET_MAX_CLUSTERS 32
#define NET_DBD NET_MAX_CLUSTERS /* as a sender or recipient */

struct packet {
    size_t from;
    size_t to;
    const Envelope *envelope;
    int64_t due_ms;
};

struct net {
    uint32_t seed;
    GRand *dice;
    size_t count;
    struct rig *rigs[NET_MAX_CLUSTERS]; /* clusters c1, c2 and so on, each with nodes n1 and n2 of 2 CPUs */
    bool side[NET_DBD + 1];             /* messages pass only between clusters on one side */
    struct bank *bank;                  /* NULL until there is an allocation */
    uint64_t policy_version;
    unsigned crashes; /* since the clock last moved */
    bool faulty;
    int64_t now_ms;
    GArray *packets; /* on their way */
    size_t delivered;
};

/* The clusters have heard each other, and the network is sound. more_conf is added to each slurm.conf. */
struct net *net_new(uint32_t seed, size_t count, const char *more_conf);
void net_free(struct net *net);
typedef struct net test_net;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(test_net, net_free)

/* Gives every cluster the next policy, with the bank's allocations and the accounts of accounts.h if there is a bank.
 */
void net_publish(struct net *net);

void net_post(struct net *net, size_t from, size_t to, const Envelope *envelope);

/* From 0 to below bound. */
uint32_t net_roll(struct net *net, uint32_t bound);

/* Takes what the controllers have sent, and delivers one message that is due. Whether there was one. */
bool net_step(struct net *net);

/* Delivers until nothing is due. */
void net_drain(struct net *net);

/* Moves every clock on, and lets each controller do what is due. */
void net_advance(struct net *net, int64_t seconds);

/* Both, a second at a time. */
void net_run(struct net *net, int64_t seconds);

void net_heal(struct net *net);

/* The rig where a job id originates. */
struct rig *net_origin(const struct net *net, uint32_t id);
