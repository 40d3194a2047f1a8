#include "cluster/request/step/layout.h"

#include <stdlib.h>

/* A node that the step could use. */
struct window_entry {
    size_t index; /* among the job's nodes */
    struct room *room;
    bool required;
    uint32_t capacity;
    uint32_t appeal; /* what it offers, up to an even part of what the step needs */
    uint32_t tasks;
    uint64_t spread;
    NodeShare *share;
};

struct node_choice {
    const struct demand *demand;
    struct window_entry *seats;
    size_t count;
};

/* For a step that does not give a total. */
static uint32_t tasks_on(const struct demand *demand, size_t index)
{
    const NodeShare *held = demand->placement->shares[index];
    if (demand->distribution.kind == DISTRIBUTION_ARBITRARY)
        return demand->mentions[index];
    if (demand->tasks_per_node)
        return demand->tasks_per_node;
    if (!demand->follows_job)
        return 1;
    uint32_t fitting = demand->overcommit ? held->tasks : MIN(held->tasks, held->cpus / demand->cpus_per_task);
    return MAX(fitting, 1);
}

static uint32_t appeal_of(const struct demand *demand, const struct window_entry *seat)
{
    uint64_t offered = demand->spread ? room_gres(seat->room, demand, demand->spread) : seat->capacity;
    uint64_t needed = demand->spread ? demand->spread->per_job : demand->tasks;
    return (uint32_t)MIN(offered, (needed + demand->wanted_nodes - 1) / demand->wanted_nodes);
}

static bool find_offers(struct node_choice *node_choice, struct room *rooms, GError **err)
{
    const struct demand *demand = node_choice->demand;
    struct window_entry too_small = {0};
    for (size_t i = 0; i < demand->placement->n_shares; i++) {
        struct window_entry seat = {i, &rooms[i], demand->required_count > 0 && demand->mentions[i] > 0};
        seat.tasks = demand->tasks ? 1 : tasks_on(demand, i);
        if (demand->excluded[i] || seat.tasks == 0)
            continue;
        seat.capacity = room_capacity(&rooms[i], demand);
        seat.appeal = appeal_of(demand, &seat);
        if (seat.capacity >= seat.tasks)
            node_choice->seats[node_choice->count++] = seat;
        else if (!too_small.required)
            too_small = seat;
    }
    bool enough = node_choice->count >= demand->min_nodes && !too_small.required;
    return enough || room_explain_shortage(too_small.room, demand, too_small.tasks, err);
}

static int by_position(const void *left, const void *right)
{
    const struct window_entry *one = left;
    const struct window_entry *other = right;
    return (one->index > other->index) - (one->index < other->index);
}

static bool is_idle(const struct window_entry *seat)
{
    return seat->room->free->cpus == seat->room->held->cpus;
}

/* Launchers start a small step for each node, and count on them to spread. */
static int by_appeal(const void *left, const void *right)
{
    const struct window_entry *one = left;
    const struct window_entry *other = right;
    if (one->required != other->required)
        return one->required ? -1 : 1;
    if (one->appeal != other->appeal)
        return one->appeal > other->appeal ? -1 : 1;
    if (is_idle(one) != is_idle(other))
        return is_idle(one) ? -1 : 1;
    return by_position(left, right);
}

static int by_capacity(const void *left, const void *right)
{
    const struct window_entry *one = left;
    const struct window_entry *other = right;
    if (one->required != other->required || one->capacity == other->capacity)
        return by_appeal(left, right);
    return one->capacity > other->capacity ? -1 : 1;
}

/* Sorts the seats, and gives the capacity of the first *taken: as many as the step would take. */
static uint64_t try_order(struct node_choice *node_choice, int (*order)(const void *, const void *), size_t *taken)
{
    const struct demand *demand = node_choice->demand;
    qsort(node_choice->seats, node_choice->count, sizeof *node_choice->seats, order);
    size_t most = MIN(node_choice->count, demand->max_nodes);
    uint64_t capacity = 0;
    for (*taken = 0; *taken < most && (*taken < demand->wanted_nodes || capacity < demand->tasks); ++*taken)
        capacity += node_choice->seats[*taken].capacity;
    return capacity;
}

static bool choose_seats(struct node_choice *node_choice, GError **err)
{
    uint32_t tasks = node_choice->demand->tasks;
    size_t taken = 0;
    uint64_t capacity = try_order(node_choice, by_appeal, &taken);
    if (capacity < tasks)
        capacity = try_order(node_choice, by_capacity, &taken);
    if (capacity < tasks)
        return error_set(err, ERR__TOO_MANY_CPUS, "the step has %u tasks, and the job has room for %" G_GUINT64_FORMAT,
                         tasks, capacity);
    node_choice->count = taken;
    qsort(node_choice->seats, node_choice->count, sizeof *node_choice->seats, by_position);
    return true;
}

/* Tasks are dealt in turn within each of these bounds before the next is tried. */
enum bound {
    AS_THE_JOB_HAS,
    ONE_FOR_EACH_CPU,
    AS_MANY_AS_FIT,
};

static uint32_t bound_on(const struct window_entry *seat, const struct demand *demand, enum bound bound)
{
    if (bound == AS_THE_JOB_HAS)
        return demand->follows_job && !demand->distribution.no_pack ? MIN(seat->room->held->tasks, seat->capacity) : 0;
    if (bound == ONE_FOR_EACH_CPU)
        return MIN(seat->room->free->cpus / demand->cpus_per_task, seat->capacity);
    return seat->capacity;
}

static void deal_tasks(struct node_choice *node_choice)
{
    const struct demand *demand = node_choice->demand;
    uint32_t left = demand->tasks - node_choice->count;
    for (enum bound bound = demand->distribution.pack ? ONE_FOR_EACH_CPU : AS_THE_JOB_HAS; left > 0;) {
        uint32_t before = left;
        uint32_t turn = demand->distribution.pack && bound == ONE_FOR_EACH_CPU ? UINT32_MAX : 1;
        for (struct window_entry *seat = node_choice->seats; seat < node_choice->seats + node_choice->count; seat++) {
            uint32_t most = bound_on(seat, demand, bound);
            uint32_t dealt = most > seat->tasks ? MIN(MIN(turn, left), most - seat->tasks) : 0;
            seat->tasks += dealt;
            left -= dealt;
        }
        bound += left == before;
    }
}

/* Evenly as far as that fits, and the rest wherever it does. */
static bool spread_gres(struct node_choice *node_choice, GError **err)
{
    const struct gres_need *need = node_choice->demand->spread;
    if (!need)
        return true;
    uint64_t left = need->per_job;
    const uint64_t bounds[] = {left / node_choice->count, left / node_choice->count + 1, left};
    for (size_t pass = 0; pass < G_N_ELEMENTS(bounds) && left > 0; pass++) {
        for (struct window_entry *seat = node_choice->seats; seat < node_choice->seats + node_choice->count; seat++) {
            uint64_t free = room_gres(seat->room, node_choice->demand, need);
            uint64_t more = MIN(left, MIN(bounds[pass], free) - seat->spread);
            seat->spread += more;
            left -= more;
        }
    }
    return left == 0 ||
           error_set(err, ERR__INVALID_GRES, "the job has too few of \"%s\" on the step's nodes", need->name);
}

static void rank_as_listed(const struct node_choice *node_choice, uint32_t rank, arena *pool)
{
    const struct demand *demand = node_choice->demand;
    for (size_t i = 0; i < demand->listed_count; i++) {
        const struct window_entry wanted = {demand->listed[i]};
        const struct window_entry *seat =
            bsearch(&wanted, node_choice->seats, node_choice->count, sizeof wanted, by_position);
        PB_ADD(pool, seat->share, ranks, rank++);
    }
}

static void rank_in_turns(const struct node_choice *node_choice, uint32_t rank, uint32_t end, arena *pool)
{
    const struct distribution *distribution = &node_choice->demand->distribution;
    uint32_t turn = distribution->kind == DISTRIBUTION_PLANE ? distribution->plane : UINT32_MAX;
    while (rank < end)
        for (const struct window_entry *seat = node_choice->seats; seat < node_choice->seats + node_choice->count;
             seat++)
            for (uint32_t given = 0; given < turn && seat->share->n_ranks < seat->tasks; given++)
                PB_ADD(pool, seat->share, ranks, rank++);
}

bool layout_step(StepView *view, const struct demand *demand, struct room *rooms, uint32_t first_rank, arena *pool,
                 GError **err)
{
    struct node_choice node_choice = {demand, ARENA_NEW(pool, struct window_entry, demand->placement->n_shares)};
    if (!find_offers(&node_choice, rooms, err) || !choose_seats(&node_choice, err) || !spread_gres(&node_choice, err))
        return false;
    if (demand->tasks)
        deal_tasks(&node_choice);

    uint32_t tasks = 0;
    for (struct window_entry *seat = node_choice.seats; seat < node_choice.seats + node_choice.count; seat++) {
        seat->share = room_take(seat->room, demand, seat->tasks, seat->spread, pool);
        PB_ADD(pool, view, shares, seat->share);
        tasks += seat->tasks;
    }
    PB_SET(view, task_count, tasks);
    if (demand->distribution.kind == DISTRIBUTION_ARBITRARY)
        rank_as_listed(&node_choice, first_rank, pool);
    else
        rank_in_turns(&node_choice, first_rank, first_rank + tasks, pool);
    return true;
}
