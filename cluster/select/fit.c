#include "cluster/select/fit.h"

#include "cluster/select/gres.h"

struct demand {
    uint64_t cpus;
    uint64_t memory;
    uint64_t gres[MAX_NODE_GRES];
};

/* A node, as the search sees it. */
struct spot {
    const struct search *search;
    const struct node_conf *node;
    struct usage used;
};

uint32_t fit_sharing_ways(const struct search *search)
{
    struct oversubscribe_conf conf = search->partition->conf->oversubscribe;
    const JobSpec *spec = search->shape->spec;
    bool is_willing = spec->has_sharing && spec->sharing == SHARING__OVERSUBSCRIBE;
    return conf.mode == OVERSUBSCRIBE_FORCE || (conf.mode == OVERSUBSCRIBE_YES && is_willing) ? conf.ways : 1;
}

static bool may_double_up(const struct search *search)
{
    return !search->idle_cpus_only && fit_sharing_ways(search) > 1;
}

bool fit_takes_whole_nodes(const struct search *search)
{
    const JobSpec *spec = search->shape->spec;
    return (spec->has_sharing && spec->sharing == SHARING__EXCLUSIVE) ||
           search->partition->conf->oversubscribe.mode == OVERSUBSCRIBE_EXCLUSIVE ||
           search->machine->conf->select_type == SELECT_LINEAR;
}

bool fit_shares_with_own_user_only(const struct search *search)
{
    return search->shape->spec->sharing == SHARING__EXCLUSIVE_USER || search->partition->conf->exclusive_user;
}

/* Once it is clear that not even one task fits, what else is in use does not matter. */
static struct spot spot_of(const struct search *search, const struct node *node)
{
    uint32_t least = fit_takes_whole_nodes(search) ? node->conf->cpus : search->shape->cpus_per_task;
    uint32_t most_in_use = node->conf->cpus * (may_double_up(search) ? fit_sharing_ways(search) : 1);
    most_in_use -= MIN(most_in_use, least);
    return (struct spot){search, node->conf,
                         search->lookahead ? lookahead_node(search->lookahead, node->index, most_in_use)
                                           : (struct usage){0}};
}

static uint64_t round_up(uint64_t count, uint64_t unit)
{
    return (count + unit - 1) / unit * unit;
}

static bool may_join(const struct search *search, const struct usage *used)
{
    if (used->jobs == 0)
        return true;
    if (fit_takes_whole_nodes(search) && !may_double_up(search))
        return false;
    bool own = used->uid == search->uid && !used->mixed;
    return own || (used->guards == 0 && !fit_shares_with_own_user_only(search));
}

/* Takes each need from the node's kinds in turn. Gives the number of GPUs, or -1 if something is short. */
static int64_t take_gres(const struct spot *spot, struct load load, struct demand *demand)
{
    const struct search *search = spot->search;
    const struct usage *used = &spot->used;
    int64_t gpus = 0;
    for (size_t i = 0; i < search->shape->gres->len; i++) {
        const struct gres_need *need = &g_array_index(search->shape->gres, struct gres_need, i);
        uint64_t amount = gres_amount(need, load.tasks, load.spread), lacking = amount;
        for (size_t slot = 0; slot < spot->node->gres.count; slot++) {
            const struct gres_conf *gres = &spot->node->gres.items[slot];
            if (!g_str_equal(gres->name, need->name) || (need->type && g_strcmp0(gres->type, need->type) != 0))
                continue;
            uint64_t taken = MIN(lacking, gres->count - MIN(gres->count, used->gres[slot] + demand->gres[slot]));
            demand->gres[slot] += taken;
            lacking -= taken;
        }
        if (lacking)
            return -1;
        gpus += g_str_equal(need->name, "gpu") ? (int64_t)amount : 0;
    }
    return gpus;
}

/* CPUs are handed out in whole cores or sockets, unless the cluster counts them singly. */
static uint32_t cpu_unit(const struct conf *conf, const struct node_conf *node)
{
    if (conf->select_parameters & SELECT_SOCKET)
        return MAX(1, node->cpus / node->sockets);
    return conf->select_parameters & SELECT_CPU ? 1 : MAX(1, node->cpus / (node->sockets * node->cores_per_socket));
}

static uint32_t cpus_per_gpu(const struct search *search)
{
    const JobSpec *spec = search->shape->spec;
    uint32_t usual = search->partition->conf->gpu_defaults.cpus;
    if (spec->has_cpus_per_gpu || spec->has_cpus_per_task)
        return spec->cpus_per_gpu;
    return usual ? usual : search->machine->conf->gpu_defaults.cpus;
}

static uint64_t count_cpus(const struct search *search, const struct node_conf *node, uint32_t tasks, uint64_t gpus)
{
    const JobSpec *spec = search->shape->spec;
    uint64_t cpus = (uint64_t)search->shape->cpus_per_task * (spec->overcommit ? 1 : tasks);
    cpus = MAX(cpus, MAX(spec->min_cpus_per_node, gpus * cpus_per_gpu(search)));

    uint32_t threads = MAX(1, node->cpus / (node->sockets * node->cores_per_socket));
    if (spec->threads_per_core && spec->threads_per_core < threads)
        cpus = round_up(cpus, spec->threads_per_core) / spec->threads_per_core * threads;
    if (spec->tasks_per_core)
        cpus = MAX(cpus, round_up(tasks, spec->tasks_per_core) / spec->tasks_per_core * threads);
    return round_up(cpus, cpu_unit(search->machine->conf, node));
}

static struct memory_setting max_memory(const struct search *search)
{
    struct memory_setting most = search->partition->conf->max_memory;
    return most.megabytes ? most : search->machine->conf->max_memory;
}

uint64_t fit_most_memory(const struct search *search, const struct node_conf *node)
{
    struct memory_setting most = max_memory(search);
    uint64_t allowed = most.megabytes * (most.per_cpu ? node->cpus : 1);
    return allowed ? MIN(allowed, node_conf_job_memory(node)) : node_conf_job_memory(node);
}

static uint64_t count_memory(const struct spot *spot, uint64_t cpus, uint64_t gpus)
{
    const JobSpec *spec = spot->search->shape->spec;
    if (spec->has_mem_per_node)
        return spec->mem_per_node ? spec->mem_per_node : fit_most_memory(spot->search, spot->node);
    return spec->has_mem_per_gpu ? spec->mem_per_gpu * gpus : spec->mem_per_cpu * cpus;
}

/* Under MaxMemPerCPU, a job that wants more memory is given the CPUs that go with it. */
static uint64_t cpus_for_memory(const struct search *search, const struct node_conf *node, uint64_t memory)
{
    struct memory_setting most = max_memory(search);
    if (!most.megabytes || !most.per_cpu)
        return 0;
    return round_up(round_up(memory, most.megabytes) / most.megabytes, cpu_unit(search->machine->conf, node));
}

/* What is free, as far as one job may have it. */
static uint64_t free_memory(const struct spot *spot)
{
    bool is_counted = spot->search->machine->conf->select_parameters & SELECT_MEMORY;
    uint64_t memory = node_conf_job_memory(spot->node);
    memory -= is_counted ? MIN(memory, spot->used.memory) : 0;
    return MIN(memory, fit_most_memory(spot->search, spot->node));
}

static bool has_cpus(const struct spot *spot, uint64_t wanted)
{
    const struct usage *used = &spot->used;
    uint64_t most = MIN(spot->node->cpus, spot->search->partition->conf->max_cpus_per_node);
    if (!may_double_up(spot->search))
        return used->cpus + wanted <= most;
    uint64_t shareable = most - MIN(most, used->cpus - used->shared_cpus);
    wanted = fit_takes_whole_nodes(spot->search) ? MAX(wanted, most) : wanted;
    return wanted <= shareable && used->shared_cpus + wanted <= shareable * fit_sharing_ways(spot->search);
}

/* Suspended jobs may still hold memory and GRES, and jobs that share the node will need some. */
static void widen_to_whole_node(const struct spot *spot, struct demand *demand)
{
    const JobSpec *spec = spot->search->shape->spec;
    const struct node_conf *node = spot->node;
    demand->cpus = node->cpus;
    if (fit_sharing_ways(spot->search) > 1)
        return;
    if (spec->has_mem_per_cpu)
        demand->memory = MAX(demand->memory, MIN(free_memory(spot), spec->mem_per_cpu * node->cpus));
    uint64_t gpus = 0;
    for (size_t slot = 0; slot < node->gres.count; slot++) {
        demand->gres[slot] = node->gres.items[slot].count - MIN(node->gres.items[slot].count, spot->used.gres[slot]);
        gpus += g_str_equal(node->gres.items[slot].name, "gpu") ? demand->gres[slot] : 0;
    }
    demand->memory = MAX(demand->memory, MIN(free_memory(spot), spec->mem_per_gpu * gpus));
}

static bool fits(const struct spot *spot, struct load load, struct demand *demand)
{
    const struct search *search = spot->search;
    *demand = (struct demand){0};
    int64_t gpus = take_gres(spot, load, demand);
    uint64_t most_tasks = (uint64_t)search->shape->spec->tasks_per_socket * spot->node->sockets;
    if (gpus < 0 || (most_tasks && load.tasks > most_tasks))
        return false;
    demand->cpus = count_cpus(search, spot->node, load.tasks, gpus);
    if (demand->cpus > spot->node->cpus)
        return false;
    demand->memory = count_memory(spot, demand->cpus, gpus);
    demand->cpus = MAX(demand->cpus, cpus_for_memory(search, spot->node, demand->memory));
    return has_cpus(spot, demand->cpus) && demand->memory <= free_memory(spot);
}

bool fit_has_room_for(const struct search *search, const struct node *node, const NodeShare *share)
{
    struct spot spot = spot_of(search, node);
    for (size_t i = 0; i < share->n_gres; i++) {
        int slot = usage_gres_slot(node, share->gres[i]);
        if (spot.used.gres[slot] + share->gres[i]->count > node->conf->gres.items[slot].count)
            return false;
    }
    uint64_t cpus = MIN(share->cpus, search->partition->conf->max_cpus_per_node);
    return may_join(search, &spot.used) && has_cpus(&spot, cpus) && share->memory <= free_memory(&spot);
}

/* The greatest value of one of the load's two counts that fits, by bisection. The load as given does. */
static uint64_t most_that_fits(const struct spot *spot, struct load load, bool of_tasks, uint64_t high)
{
    uint64_t low = of_tasks ? load.tasks : load.spread;
    while (low < high) {
        uint64_t middle = high - (high - low) / 2;
        struct load trial = of_tasks ? (struct load){middle, load.spread} : (struct load){load.tasks, middle};
        struct demand demand;
        if (fits(spot, trial, &demand))
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

struct load fit_capacity(const struct search *search, const struct node *node, struct load least, struct load wanted)
{
    struct demand demand;
    struct spot spot = spot_of(search, node);
    if (!may_join(search, &spot.used) || !fits(&spot, least, &demand))
        return (struct load){0};
    return (struct load){
        .tasks = most_that_fits(&spot, least, true, wanted.tasks),
        .spread = most_that_fits(&spot, least, false, wanted.spread),
    };
}

NodeShare *fit_share(const struct search *search, const struct node *node, struct load load, arena *pool)
{
    struct demand demand;
    struct spot spot = spot_of(search, node);
    fits(&spot, load, &demand);
    if (fit_takes_whole_nodes(search))
        widen_to_whole_node(&spot, &demand);
    NodeShare *share = PB_NEW(pool, node_share);
    share->node = node->conf->name;
    share->address = node->conf->address;
    PB_SET(share, cpus, demand.cpus);
    PB_SET(share, memory, demand.memory);
    PB_SET(share, tasks, load.tasks);
    for (size_t slot = 0; slot < node->conf->gres.count; slot++) {
        if (!demand.gres[slot])
            continue;
        GresShare *gres = PB_NEW(pool, gres_share);
        gres->name = node->conf->gres.items[slot].name;
        gres->type = node->conf->gres.items[slot].type;
        gres->count = demand.gres[slot];
        PB_ADD(pool, share, gres, gres);
    }
    return share;
}
