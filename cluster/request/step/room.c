#include "cluster/request/step/room.h"

#include "cluster/run/step.h"
#include "cluster/select/gres.h"

struct room *rooms_new(const Placement *placement, arena *pool)
{
    struct room *rooms = ARENA_NEW(pool, struct room, placement->n_shares);
    for (size_t i = 0; i < placement->n_shares; i++)
        rooms[i] = (struct room){placement->shares[i], pb_copy(pool, placement->shares[i])};
    return rooms;
}

/* Both lists ascend. */
static void remove_ids(uint32_t *ids, size_t *count, const uint32_t *taken, size_t taken_count)
{
    size_t kept = 0;
    for (size_t i = 0, next = 0; i < *count; i++) {
        while (next < taken_count && taken[next] < ids[i])
            next++;
        if (next == taken_count || taken[next] != ids[i])
            ids[kept++] = ids[i];
    }
    *count = kept;
}

static void deduct_gres(NodeShare *free, const GresShare *taken)
{
    for (size_t i = 0; i < free->n_gres; i++) {
        GresShare *left = free->gres[i];
        if (!g_str_equal(left->name, taken->name) || g_strcmp0(left->type, taken->type) != 0)
            continue;
        left->count -= MIN(left->count, taken->count);
        remove_ids(left->indexes, &left->n_indexes, taken->indexes, taken->n_indexes);
        return;
    }
}

/* A step that does not say how much memory it needs may use all the job's, and claims none. */
void room_deduct(struct room *room, const NodeShare *taken, const StepSpec *spec)
{
    NodeShare *free = room->free;
    free->cpus -= MIN(free->cpus, taken->cpus);
    remove_ids(free->cpu_ids, &free->n_cpu_ids, taken->cpu_ids, taken->n_cpu_ids);
    if (spec->mem_per_node || spec->mem_per_cpu || spec->mem_per_gpu)
        free->memory -= MIN(free->memory, taken->memory);
    for (size_t i = 0; demand_names_gres(spec) && i < taken->n_gres; i++)
        deduct_gres(free, taken->gres[i]);
}

void rooms_deduct_steps(struct room *rooms, const struct job *job, size_t component)
{
    g_autoptr(GHashTable) by_node = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < job->components[component].placement->n_shares; i++)
        g_hash_table_insert(by_node, (void *)rooms[i].held->node, &rooms[i]);

    EACH_ITEM (const struct step, step, job->run->steps) {
        for (size_t i = 0; step_id(step) < SPECIAL_STEP__BATCH && i < step->node_count; i++) {
            const StepView *view = step->record->views[step->node_steps[i].view];
            struct room *room = g_hash_table_lookup(by_node, step->node_steps[i].share->node);
            if (room && view->component == component && !view->spec->overlap && !step->record->done[i])
                room_deduct(room, step->node_steps[i].share, view->spec);
        }
    }
}

static bool is_gpu(const char *name)
{
    return g_str_equal(name, "gpu");
}

static bool meets(const GresShare *share, const struct gres_need *need)
{
    return g_str_equal(share->name, need->name) && (!need->type || g_strcmp0(share->type, need->type) == 0);
}

uint64_t room_gres(const struct room *room, const struct demand *demand, const struct gres_need *need)
{
    uint64_t total = 0;
    for (size_t i = 0; i < room->free->n_gres; i++)
        if (meets(room->free->gres[i], need))
            total += room->free->gres[i]->count;
    if (is_gpu(need->name) && demand->spec->cpus_per_gpu)
        total = MIN(total, room->free->cpus / demand->spec->cpus_per_gpu);
    if (is_gpu(need->name) && demand->spec->mem_per_gpu && room->held->memory)
        total = MIN(total, room->free->memory / demand->spec->mem_per_gpu);
    return total;
}

static uint64_t capacity_by_cpus(const struct room *room, const struct demand *demand)
{
    if (!demand->spec->exact && room->free->cpus < room->held->cpus)
        return 0;
    if (demand->overcommit || demand->distribution.kind == DISTRIBUTION_ARBITRARY)
        return room->free->cpus > 0 ? MAX(MAX_OVERCOMMITTED_TASKS, room->free->cpus) : 0;
    return room->free->cpus / demand->cpus_per_task;
}

/* Memory is not counted in a job that has no limit on it. */
static uint64_t capacity_by_memory(const struct room *room, const struct demand *demand)
{
    const StepSpec *spec = demand->spec;
    if (room->held->memory == 0 || !(spec->mem_per_node || spec->mem_per_cpu))
        return UINT32_MAX;
    if (spec->mem_per_node)
        return spec->mem_per_node <= room->free->memory ? UINT32_MAX : 0;
    return room->free->memory / spec->mem_per_cpu / demand->cpus_per_task;
}

uint32_t room_capacity(const struct room *room, const struct demand *demand)
{
    uint64_t by_cpus = capacity_by_cpus(room, demand);
    uint64_t by_memory = capacity_by_memory(room, demand);
    uint64_t capacity = MIN(by_cpus, by_memory);
    if (demand->tasks_per_node)
        capacity = MIN(capacity, demand->tasks_per_node);
    for (size_t i = 0; i < demand->gres_count; i++) {
        const struct gres_need *need = &demand->gres[i];
        uint64_t free = room_gres(room, demand, need);
        if (free < gres_amount(need, 1, 1))
            return 0;
        if (need->per_task)
            capacity = MIN(capacity, free / need->per_task);
    }
    return (uint32_t)capacity;
}

bool room_explain_shortage(const struct room *room, const struct demand *demand, uint32_t tasks, GError **err)
{
    const NodeShare *held = room->held;
    if (capacity_by_memory(room, demand) < tasks)
        return error_set(err, ERR__BAD_INPUT,
                         "Memory required by task is not available: the job has %" G_GUINT64_FORMAT " MB on \"%s\"",
                         held->memory, held->node);
    for (size_t i = 0; i < demand->gres_count; i++) {
        const struct gres_need *need = &demand->gres[i];
        if (room_gres(room, demand, need) < gres_amount(need, tasks, 1))
            return error_set(err, ERR__INVALID_GRES,
                             "the job can give the step %" G_GUINT64_FORMAT " of \"%s\" on \"%s\"",
                             room_gres(room, demand, need), need->name, held->node);
    }
    return error_set(err, ERR__TOO_MANY_CPUS, "the job has %u CPUs on \"%s\"", held->cpus, held->node);
}

static void take_gres(struct room *room, const struct gres_need *need, uint64_t amount, NodeShare *share, arena *pool)
{
    for (size_t i = 0; amount > 0 && i < room->free->n_gres; i++) {
        const GresShare *left = room->free->gres[i];
        if (!meets(left, need) || left->count == 0)
            continue;
        GresShare *taken = pb_copy(pool, left);
        taken->count = MIN(amount, left->count);
        taken->n_indexes = MIN(taken->n_indexes, taken->count);
        deduct_gres(room->free, taken);
        PB_ADD(pool, share, gres, taken);
        amount -= taken->count;
    }
}

/* Returns how many GPUs the share has. */
static uint64_t share_out_gres(struct room *room, const struct demand *demand, uint64_t spread, NodeShare *share,
                               arena *pool)
{
    bool names_gres = demand_names_gres(demand->spec);
    share->n_gres = names_gres ? 0 : room->held->n_gres;
    share->gres = names_gres ? NULL : room->held->gres;
    for (size_t i = 0; i < demand->gres_count; i++)
        take_gres(room, &demand->gres[i], gres_amount(&demand->gres[i], share->tasks, spread), share, pool);

    uint64_t gpus = 0;
    for (size_t i = 0; i < share->n_gres; i++)
        gpus += is_gpu(share->gres[i]->name) ? share->gres[i]->count : 0;
    return gpus;
}

static uint64_t memory_for(const struct room *room, const StepSpec *spec, uint32_t cpus, uint64_t gpus)
{
    if (spec->mem_per_node)
        return spec->mem_per_node;
    uint64_t wanted = 0;
    if (!g_uint64_checked_mul(&wanted, spec->mem_per_gpu ? spec->mem_per_gpu : spec->mem_per_cpu,
                              spec->mem_per_gpu ? gpus : cpus) ||
        wanted == 0)
        return room->held->memory;
    return room->held->memory ? CLAMP(room->free->memory, 1, wanted) : wanted;
}

NodeShare *room_take(struct room *room, const struct demand *demand, uint32_t tasks, uint64_t spread, arena *pool)
{
    NodeShare *share = pb_copy(pool, room->free);
    PB_SET(share, tasks, tasks);
    uint64_t gpus = share_out_gres(room, demand, spread, share, pool);
    if (demand->spec->exact) {
        uint64_t needed = MAX((uint64_t)tasks * demand->cpus_per_task, gpus * demand->spec->cpus_per_gpu);
        share->cpus = (uint32_t)MIN(share->cpus, needed);
        share->n_cpu_ids = MIN(share->n_cpu_ids, share->cpus);
    }
    PB_SET(share, memory, memory_for(room, demand->spec, share->cpus, gpus));
    return share;
}
