#include "cluster/run/node_use.h"

#include "cluster/node/timeline.h"
#include "cluster/policy/preempt_terms.h"
#include "cluster/policy/reservation/calendar.h"
#include "common/base/limits.h"
#include "common/job/distribution.h"

/* GRES that come in greater numbers, such as bandwidth, are only counted. */
#define MAX_DEVICES 1024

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

static void choose_devices(const struct node *node, GresShare *gres, arena *pool)
{
    int slot = usage_gres_slot(node, gres);
    if (node->conf->gres.items[slot].count > MAX_DEVICES)
        return;
    const bitmap *busy = node->busy_devices[slot];
    gres->indexes = ARENA_NEW(pool, uint32_t, gres->count);
    for (size_t id = 0; gres->n_indexes < gres->count; id++)
        if (!busy || !bitmap_test(busy, id))
            gres->indexes[gres->n_indexes++] = first_device(node, slot) + id;
}

/* How much a newcomer should avoid the CPUs of a slot. */
static uint64_t aversion(const struct slot *slot)
{
    if (slot->occupancy->lends_cpus || slot->occupancy->job->run->status.paused)
        return 1;
    return slot->amount.shared_cpus ? UINT64_C(1) << 20 : UINT64_C(1) << 40;
}

/* The node's CPUs from the lowest, but under --ntasks-per-socket only so many of one socket before the next's. */
static uint32_t *preferred_order(const struct node_conf *node, const JobSpec *spec, const NodeShare *share)
{
    uint32_t *ids = g_new(uint32_t, node->cpus);
    for (uint32_t id = 0; id < node->cpus; id++)
        ids[id] = id;
    if (spec->tasks_per_socket)
        distribution_deal_cpus(ids, node->cpus, node->cpus / node->sockets,
                               (uint64_t)spec->tasks_per_socket * share->cpus / MAX(share->tasks, 1));
    return ids;
}

/* The least busy, and among those the preferred. */
static void choose_cpus(const struct core *core, const struct node *node, const JobSpec *spec, NodeShare *share,
                        arena *pool)
{
    const uint64_t chosen = UINT64_MAX;
    size_t count = node->conf->cpus;
    g_autofree uint64_t *busy = g_new0(uint64_t, count);
    EACH_EDGE (edge, core->timeline, node->index) {
        const NodeShare *other = edge->slot->share;
        for (size_t i = 0; other && i < other->n_cpu_ids; i++)
            if (other->cpu_ids[i] < count)
                busy[other->cpu_ids[i]] += aversion(edge->slot);
    }
    g_autofree uint32_t *order = preferred_order(node->conf, spec, share);
    for (uint64_t wanted = share->cpus, level = 0, next = chosen; wanted; level = next, next = chosen) {
        for (size_t i = 0; i < count && wanted; i++) {
            uint32_t id = order[i];
            if (busy[id] == level) {
                busy[id] = chosen;
                wanted--;
            }
            next = MIN(next, busy[id]);
        }
    }
    share->cpu_ids = ARENA_NEW(pool, uint32_t, share->cpus);
    for (size_t id = 0; id < count; id++)
        if (busy[id] == chosen)
            share->cpu_ids[share->n_cpu_ids++] = id;
}

void node_use_choose_ids(const struct core *core, const JobSpec *spec, Placement *placement, arena *pool)
{
    for (size_t i = 0; i < placement->n_shares; i++) {
        NodeShare *share = placement->shares[i];
        const struct node *node = machine_node(core->machine, share->node);
        choose_cpus(core, node, spec, share, pool);
        for (size_t j = 0; j < share->n_gres; j++)
            choose_devices(node, share->gres[j], pool);
    }
}

static void mark_devices(struct node *node, const GresShare *gres, enum direction sign)
{
    int slot = usage_gres_slot(node, gres);
    if (slot < 0 || gres->n_indexes == 0)
        return;
    size_t count = node->conf->gres.items[slot].count;
    if (!node->busy_devices[slot])
        node->busy_devices[slot] = bitmap_new(count);
    for (size_t i = 0; i < gres->n_indexes; i++) {
        uint32_t id = gres->indexes[i] - first_device(node, slot);
        if (id < count)
            (sign == TAKE ? bitmap_set : bitmap_clear)(node->busy_devices[slot], id);
    }
}

static void set_bit(bitmap *set, size_t index, bool member)
{
    (member ? bitmap_set : bitmap_clear)(set, index);
}

static bool is_contested(const struct timeline *timeline, size_t node)
{
    EACH_EDGE (edge, timeline, node)
        if (edge->slot->occupancy->job && edge->slot->occupancy->preemptibility.mode)
            return true;
    return false;
}

static void count_on_node(struct core *core, const struct slot *slot, enum direction sign)
{
    struct timeline *timeline = core->timeline;
    struct node *node = &core->machine->nodes[slot->row];
    struct usage *used = &core->machine->usage[slot->row];
    usage_count(used, &slot->amount, sign);
    for (size_t i = 0; i < slot->share->n_gres; i++)
        mark_devices(node, slot->share->gres[i], sign);
    node->last_busy_time = core->now;
    set_bit(core->machine->unfilled, node->index, used->cpus < node->conf->cpus);
    set_bit(timeline->shared, node->index, used->shared_cpus > 0);
    if (slot->occupancy->preemptibility.mode)
        set_bit(timeline->contested, node->index, is_contested(timeline, node->index));
}

static void count(struct core *core, struct occupancy *occupancy, enum direction sign)
{
    const struct machine *machine = core->machine;
    (sign == TAKE ? timeline_add : timeline_remove)(core->timeline, occupancy);
    for (const struct slot *slot = occupancy->slots; slot < occupancy->slots + occupancy->slot_count; slot++) {
        if (slot->row < machine->node_count) {
            count_on_node(core, slot, sign);
        } else {
            struct license *license = machine->licenses->pdata[slot->row - machine->node_count];
            license->used += sign * (int64_t)slot->amount.licenses;
        }
    }
}

static int64_t expected_end(const struct core *core, const struct job *job)
{
    const RunStatus *run = &job->run->status;
    if (job_is_ending(job))
        return 0;
    bool is_open_ended =
        job_time_limit(job) == UNLIMITED || (job->status.state == JOB_STATE__SUSPENDED && !run->paused);
    int64_t end = is_open_ended ? (run->start_ms ? run->start_ms / 1000 : core->now) + TIMELINE_YEAR
                                : job_limit_time(job, core->now);
    return MIN(end, MIN(PB_GET(run, grace_end, INT64_MAX), calendar_closing_time(core, job)));
}

/* All of an occupancy but its slots. */
static struct occupancy terms_of(const struct core *core, struct job *job)
{
    const struct partition *partition = machine_partition(core->machine, job->components[0].placement->partition);
    bool lent = job->run->occupancy && job->run->occupancy->lends_cpus;
    return (struct occupancy){
        .job = job,
        .start = job->run->status.start_ms / 1000,
        .end = expected_end(core, job),
        .rank = {.tier = partition ? partition->conf->priority_tier : 0, job->priority, .serial = job->status.serial},
        .preemptibility = preemptibility_of(core, job, partition),
        .lends_cpus = job_is_ending(job) ? lent : job->status.state == JOB_STATE__SUSPENDED && !job->run->status.paused,
    };
}

static void begin_occupancy(struct core *core, struct job *job, struct occupancy terms)
{
    const Placement *placements[MAX_JOB_COMPONENTS];
    for (size_t i = 0; i < job->component_count; i++)
        placements[i] = job->components[i].placement;
    struct occupancy *occupancy = job->run->occupancy =
        occupancy_new(core->machine, placements, job->component_count, job->status.uid);
    terms.slot_count = occupancy->slot_count;
    *occupancy = terms;
    for (size_t i = 0; occupancy->lends_cpus && i < occupancy->slot_count; i++)
        occupancy->slots[i].amount = usage_without_cpus(occupancy->slots[i].amount);
    count(core, occupancy, TAKE);
}

static void end_occupancy(struct core *core, struct job *job)
{
    count(core, job->run->occupancy, GIVE_BACK);
    g_clear_pointer(&job->run->occupancy, g_free);
    core_need_pass(core);
}

static void list_on_nodes(struct core *core, struct job *job, enum direction sign)
{
    const struct occupancy *occupancy = job->run->occupancy;
    for (const struct slot *slot = occupancy->slots; slot < occupancy->slots + occupancy->slot_count; slot++) {
        if (slot->share && sign == TAKE)
            g_ptr_array_add(core->machine->nodes[slot->row].jobs, job);
        else if (slot->share)
            g_ptr_array_remove_fast(core->machine->nodes[slot->row].jobs, job);
    }
}

void node_use_take(struct core *core, struct job *job)
{
    begin_occupancy(core, job, terms_of(core, job));
    list_on_nodes(core, job, TAKE);
}

void node_use_release(struct core *core, struct job *job)
{
    list_on_nodes(core, job, GIVE_BACK);
    end_occupancy(core, job);
}

void node_use_refresh(struct core *core, struct job *job)
{
    struct occupancy *occupancy = job->run->occupancy;
    struct occupancy terms = terms_of(core, job);
    if (terms.end != occupancy->end || terms.lends_cpus != occupancy->lends_cpus ||
        terms.preemptibility.mode != occupancy->preemptibility.mode) {
        end_occupancy(core, job);
        begin_occupancy(core, job, terms);
    } else {
        occupancy->start = terms.start;
        occupancy->preemptibility = terms.preemptibility;
    }
}
