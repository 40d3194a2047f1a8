#include "cluster/node/usage.h"

#include "cluster/node/machine.h"

int usage_gres_slot(const struct node *node, const GresShare *share)
{
    for (size_t i = 0; i < node->conf->gres.count; i++) {
        const struct gres_conf *gres = &node->conf->gres.items[i];
        if (g_str_equal(gres->name, share->name) && g_strcmp0(gres->type, share->type) == 0)
            return (int)i;
    }
    return -1;
}

struct usage usage_of_share(const struct node *node, const Placement *placement, const NodeShare *share, uint32_t uid)
{
    struct usage amount = {
        .cpus = share->cpus,
        .shared_cpus = placement->shared ? share->cpus : 0,
        .jobs = 1,
        .uid = uid,
        .guards = placement->for_one_user,
        .memory = share->memory,
    };
    for (size_t i = 0; i < share->n_gres; i++) {
        int slot = usage_gres_slot(node, share->gres[i]);
        if (slot >= 0)
            amount.gres[slot] += share->gres[i]->count;
    }
    return amount;
}

struct usage usage_without_cpus(struct usage amount)
{
    amount.cpus = amount.shared_cpus = amount.jobs = amount.guards = 0;
    return amount;
}

static void note_user(struct usage *total, const struct usage *joining)
{
    if (joining->jobs == 0)
        return;
    total->mixed = joining->mixed || (total->jobs > 0 && (total->mixed || total->uid != joining->uid));
    if (total->jobs == 0)
        total->uid = joining->uid;
}

void usage_count(struct usage *total, const struct usage *amount, enum direction sign)
{
    if (sign == TAKE)
        note_user(total, amount);
    total->cpus += sign * amount->cpus;
    total->shared_cpus += sign * amount->shared_cpus;
    total->jobs += sign * amount->jobs;
    total->guards += sign * amount->guards;
    total->licenses += sign * amount->licenses;
    total->memory += sign * amount->memory;
    for (size_t i = 0; i < MAX_NODE_GRES; i++)
        total->gres[i] += sign * amount->gres[i];
}

void usage_raise(struct usage *peak, const struct usage *level)
{
    note_user(peak, level);
    uint32_t unshared = MAX(peak->cpus - peak->shared_cpus, level->cpus - level->shared_cpus);
    peak->cpus = MAX(peak->cpus, level->cpus);
    peak->shared_cpus = peak->cpus - unshared;
    peak->jobs = MAX(peak->jobs, level->jobs);
    peak->guards = MAX(peak->guards, level->guards);
    peak->licenses = MAX(peak->licenses, level->licenses);
    peak->memory = MAX(peak->memory, level->memory);
    for (size_t i = 0; i < MAX_NODE_GRES; i++)
        peak->gres[i] = MAX(peak->gres[i], level->gres[i]);
}
