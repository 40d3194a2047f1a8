#include "cluster/node/holding.h"

#include "cluster/sched/sched.h"

/* GRES that come in greater numbers, such as bandwidth, are only counted. */
#define MAX_DEVICES 1024

enum direction {
    GIVE_BACK = -1,
    TAKE = 1,
};

/* A job that was running before slurm.conf changed may hold nodes and GRES that are no longer there; the functions
 * here pass over those. This one gives -1 for them. */
static int gres_slot(const struct node *node, const GresShare *share)
{
    for (size_t i = 0; i < node->conf->gres.count; i++) {
        const struct gres_conf *gres = &node->conf->gres.items[i];
        if (g_str_equal(gres->name, share->name) && g_strcmp0(gres->type, share->type) == 0)
            return (int)i;
    }
    return -1;
}

/* Devices are numbered through all the types of one name. */
static uint32_t first_device(const struct node *node, int slot)
{
    const struct gres_conf *gres = node->conf->gres.items;
    uint32_t first = 0;
    for (int i = 0; i < slot; i++)
        if (g_str_equal(gres[i].name, gres[slot].name))
            first += gres[i].count;
    return first;
}

static void count_share(const struct node *node, struct usage *usage, const NodeShare *share, enum direction sign)
{
    usage->jobs += sign;
    usage->cpus += sign * share->cpus;
    usage->memory += sign * share->memory;
    for (size_t i = 0; i < share->n_gres; i++) {
        int slot = gres_slot(node, share->gres[i]);
        if (slot >= 0)
            usage->gres[slot] += sign * share->gres[i]->count;
    }
}

static void count(const struct machine *machine, struct usage *usage, const Allocation *allocation, uint32_t uid,
                  enum direction sign)
{
    for (size_t i = 0; i < allocation->n_shares; i++) {
        const struct node *node = machine_node(machine, allocation->shares[i]->node);
        if (!node)
            continue;
        struct usage *used = &usage[node->index];
        if (used->jobs == 0)
            *used = (struct usage){.uid = uid};
        used->mixed |= sign == TAKE && used->uid != uid;
        used->guards += allocation->for_one_user ? sign : 0;
        count_share(node, used, allocation->shares[i], sign);
    }
}

void usage_add(const struct machine *machine, struct usage *usage, const Allocation *allocation, uint32_t uid)
{
    count(machine, usage, allocation, uid, TAKE);
}

void usage_remove(const struct machine *machine, struct usage *usage, const Allocation *allocation)
{
    count(machine, usage, allocation, 0, GIVE_BACK);
}

/* The lowest wanted ids, from first up, that are not busy. */
static uint32_t *choose_free(const bitmap *busy, uint32_t first, size_t wanted, arena *pool)
{
    uint32_t *ids = ARENA_NEW(pool, uint32_t, wanted);
    for (size_t found = 0, id = 0; found < wanted; id++)
        if (!busy || !bitmap_test(busy, id))
            ids[found++] = first + id;
    return ids;
}

void holding_choose_ids(const struct machine *machine, Allocation *allocation, arena *pool)
{
    for (size_t i = 0; i < allocation->n_shares; i++) {
        NodeShare *share = allocation->shares[i];
        const struct node *node = machine_node(machine, share->node);
        share->n_cpu_ids = share->cpus;
        share->cpu_ids = choose_free(node->busy_cpus, 0, share->cpus, pool);
        for (size_t j = 0; j < share->n_gres; j++) {
            GresShare *gres = share->gres[j];
            int slot = gres_slot(node, gres);
            if (node->conf->gres.items[slot].count > MAX_DEVICES)
                continue;
            gres->n_indexes = gres->count;
            gres->indexes = choose_free(node->busy_devices[slot], first_device(node, slot), gres->count, pool);
        }
    }
}

static void mark(bitmap **busy, size_t size, const uint32_t *ids, size_t id_count, uint32_t first, enum direction sign)
{
    if (!*busy && id_count)
        *busy = bitmap_new(size);
    for (size_t i = 0; i < id_count; i++)
        if (ids[i] - first < size)
            (sign == TAKE ? bitmap_set : bitmap_clear)(*busy, ids[i] - first);
}

static void mark_share(struct core *core, struct job *job, const NodeShare *share, enum direction sign)
{
    struct machine *machine = core->machine;
    struct node *node = machine_node(machine, share->node);
    if (!node)
        return;
    mark(&node->busy_cpus, node->conf->cpus, share->cpu_ids, share->n_cpu_ids, 0, sign);
    for (size_t i = 0; i < share->n_gres; i++) {
        const GresShare *gres = share->gres[i];
        int slot = gres_slot(node, gres);
        if (slot >= 0)
            mark(&node->busy_devices[slot], node->conf->gres.items[slot].count, gres->indexes, gres->n_indexes,
                 first_device(node, slot), sign);
    }
    if (sign == TAKE)
        g_ptr_array_add(node->jobs, job);
    else
        g_ptr_array_remove_fast(node->jobs, job);
    node->last_busy_time = core->now;
    bool unfilled = machine->usage[node->index].cpus < node->conf->cpus;
    (unfilled ? bitmap_set : bitmap_clear)(machine->unfilled, node->index);
}

static void hold(struct core *core, struct job *job, enum direction sign)
{
    for (size_t i = 0; i < job->component_count; i++) {
        const Allocation *allocation = job->components[i].allocation;
        count(core->machine, core->machine->usage, allocation, job->status.uid, sign);
        for (size_t j = 0; j < allocation->n_shares; j++)
            mark_share(core, job, allocation->shares[j], sign);
        for (size_t j = 0; j < allocation->n_licenses; j++) {
            struct license *license = machine_license(core->machine, allocation->licenses[j]->name);
            if (license)
                license->used += sign * allocation->licenses[j]->count;
        }
    }
}

void holding_take(struct core *core, struct job *job)
{
    hold(core, job, TAKE);
}

void holding_release(struct core *core, struct job *job)
{
    hold(core, job, GIVE_BACK);
    sched_poke(core);
}
