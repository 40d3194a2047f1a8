#include "cluster/node/timeline.h"

/* A step of work is about what it takes to size up one node. */
#define EDGES_PER_STEP 8

static size_t row_count(const struct machine *machine)
{
    return machine->node_count + machine->licenses->len;
}

static void free_stay(void *stay, void *unused G_GNUC_UNUSED)
{
    g_free(stay);
}

static void add_slots(struct stay *stay, const struct machine *machine, const Placement *placement, uint32_t uid)
{
    for (size_t i = 0; i < placement->n_shares; i++) {
        const NodeShare *share = placement->shares[i];
        const struct node *node = machine_node(machine, share->node);
        if (node)
            stay->slots[stay->slot_count++] =
                (struct slot){stay, node->index, share, usage_of_share(node, placement, share, uid)};
    }
    for (size_t i = 0; i < placement->n_licenses; i++) {
        const Tres *held = placement->licenses[i];
        unsigned index;
        if (g_ptr_array_find(machine->licenses, machine_license(machine, held->name), &index))
            stay->slots[stay->slot_count++] =
                (struct slot){stay, machine->node_count + index, .amount.licenses = held->count};
    }
}

struct stay *stay_new(const struct machine *machine, const Placement *const *placements, size_t count, uint32_t uid)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += placements[i]->n_shares + placements[i]->n_licenses;
    struct stay *stay = g_malloc0(sizeof *stay + most * sizeof *stay->slots);
    for (size_t i = 0; i < count; i++)
        add_slots(stay, machine, placements[i], uid);
    return stay;
}

static void add_edge(struct timeline *timeline, struct edge edge)
{
    GArray **row = &timeline->rows[edge.slot->row].edges;
    if (!*row)
        *row = g_array_new(false, false, sizeof edge);
    size_t place = (*row)->len;
    while (place > 0 && g_array_index(*row, struct edge, place - 1).time > edge.time)
        place--;
    g_array_insert_val(*row, place, edge);
}

static int sooner_end_first(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct stay *one = left, *other = right;
    return (one->end > other->end) - (one->end < other->end);
}

void timeline_add(struct timeline *timeline, struct stay *stay)
{
    for (struct slot *slot = stay->slots; slot < stay->slots + stay->slot_count; slot++) {
        if (!stay->job) {
            slot->share = NULL;
            add_edge(timeline, (struct edge){stay->start, slot, TAKE});
        }
        add_edge(timeline, (struct edge){stay->end, slot, GIVE_BACK});
    }
    stay->place = g_sequence_insert_sorted(timeline->stays, stay, sooner_end_first, NULL);
    if (!stay->job)
        g_ptr_array_add(timeline->bookings, stay);
    timeline->work += stay->slot_count;
}

void timeline_remove(struct timeline *timeline, struct stay *stay)
{
    for (const struct slot *slot = stay->slots; slot < stay->slots + stay->slot_count; slot++) {
        GArray *row = timeline->rows[slot->row].edges;
        for (size_t i = row->len; i-- > 0;)
            if (g_array_index(row, struct edge, i).slot == slot)
                g_array_remove_index(row, i);
    }
    g_sequence_remove(stay->place);
}

static void count_regarded(const struct outlook *outlook, struct usage *level, const struct slot *slot,
                           enum direction sign)
{
    enum regard regard =
        slot->stay->job && !outlook->preempts ? REGARD_ALL : outlook->regard(slot->stay, outlook->viewer);
    if (regard == REGARD_ALL) {
        usage_count(level, &slot->amount, sign);
    } else if (regard == REGARD_ALL_BUT_CPUS) {
        struct usage rest = usage_without_cpus(slot->amount);
        usage_count(level, &rest, sign);
    }
}

/* What should have happened by now is expected in a second. */
static int64_t time_of(const struct outlook *outlook, const struct edge *edge)
{
    return MAX(edge->time, outlook->now + 1);
}

/* Brings the row's level to the outlook's start. Gives how many edges that took. */
static size_t reach_start(const struct outlook *outlook, size_t index, const struct usage *present)
{
    struct row *row = &outlook->timeline->rows[index];
    size_t steps = 0;
    if (!outlook->sweep || row->sweep != outlook->sweep) {
        *row = (struct row){row->edges, outlook->sweep, 0, outlook->preempts ? (struct usage){0} : *present};
        for (; outlook->preempts && steps < row->edges->len; steps++)
            if (row_begin(row)[steps].slot->stay->job)
                count_regarded(outlook, &row->level, row_begin(row)[steps].slot, TAKE);
    }
    for (; row->passed < row->edges->len; row->passed++, steps++) {
        const struct edge *edge = &row_begin(row)[row->passed];
        if (time_of(outlook, edge) > outlook->start)
            break;
        count_regarded(outlook, &row->level, edge->slot, edge->sign);
    }
    return steps;
}

static struct usage peak_of_row(const struct outlook *outlook, size_t index, const struct usage *present,
                                uint32_t most_cpus)
{
    const struct row *row = &outlook->timeline->rows[index];
    outlook->timeline->work++;
    if (!row_begin(row))
        return *present;
    size_t steps = reach_start(outlook, index, present);
    struct usage level = row->level, peak = level;
    const struct edge *end = row_end(row);
    for (const struct edge *edge = row_begin(row) + row->passed; edge < end; edge++, steps++) {
        if (time_of(outlook, edge) >= outlook->end || peak.cpus > most_cpus)
            break;
        count_regarded(outlook, &level, edge->slot, edge->sign);
        if (edge + 1 == end || time_of(outlook, edge + 1) > time_of(outlook, edge))
            usage_raise(&peak, &level);
    }
    outlook->timeline->work += steps / EDGES_PER_STEP;
    return peak;
}

struct usage outlook_node(const struct outlook *outlook, size_t node, uint32_t most_cpus)
{
    return peak_of_row(outlook, node, &outlook->timeline->machine->usage[node], most_cpus);
}

/* Nobody is preempted for a licence. */
uint64_t outlook_license(const struct outlook *outlook, size_t index)
{
    const struct machine *machine = outlook->timeline->machine;
    const struct license *license = machine->licenses->pdata[index];
    struct outlook modest = *outlook;
    modest.preempts = false;
    return peak_of_row(&modest, machine->node_count + index, &(struct usage){.licenses = license->used}, UINT32_MAX)
        .licenses;
}

struct timeline *timeline_new(const struct machine *machine)
{
    struct timeline *timeline = g_new(struct timeline, 1);
    *timeline = (struct timeline){
        .machine = machine,
        .rows = g_new0(struct row, row_count(machine)),
        .stays = g_sequence_new(NULL),
        .bookings = g_ptr_array_new(),
        .shared = bitmap_new(machine->node_count),
        .contested = bitmap_new(machine->node_count),
    };
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    for (size_t row = 0; row < row_count(timeline->machine); row++)
        g_clear_pointer(&timeline->rows[row].edges, g_array_unref);
    g_free(timeline->rows);
    g_sequence_foreach(timeline->stays, free_stay, NULL);
    g_sequence_free(timeline->stays);
    g_ptr_array_unref(timeline->bookings);
    bitmap_free(timeline->shared);
    bitmap_free(timeline->contested);
    g_free(timeline);
}
