#include "cluster/node/timeline.h"

/* A step of work is about what it takes to size up one node. */
#define EDGES_PER_STEP 8

static size_t row_count(const struct machine *machine)
{
    return machine->node_count + machine->licenses->len;
}

static void free_occupancy(void *occupancy, void *unused G_GNUC_UNUSED)
{
    g_free(occupancy);
}

static void add_slots(struct occupancy *occupancy, const struct machine *machine, const Placement *placement,
                      uint32_t uid)
{
    for (size_t i = 0; i < placement->n_shares; i++) {
        const NodeShare *share = placement->shares[i];
        const struct node *node = machine_node(machine, share->node);
        if (node)
            occupancy->slots[occupancy->slot_count++] =
                (struct slot){occupancy, node->index, share, usage_of_share(node, placement, share, uid)};
    }
    for (size_t i = 0; i < placement->n_licenses; i++) {
        const Tres *held = placement->licenses[i];
        unsigned index;
        if (g_ptr_array_find(machine->licenses, machine_license(machine, held->name), &index))
            occupancy->slots[occupancy->slot_count++] =
                (struct slot){occupancy, machine->node_count + index, .amount.licenses = held->count};
    }
}

struct occupancy *occupancy_new(const struct machine *machine, const Placement *const *placements, size_t count,
                                uint32_t uid)
{
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += placements[i]->n_shares + placements[i]->n_licenses;
    struct occupancy *occupancy = g_malloc0(sizeof *occupancy + most * sizeof *occupancy->slots);
    for (size_t i = 0; i < count; i++)
        add_slots(occupancy, machine, placements[i], uid);
    return occupancy;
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
    const struct occupancy *one = left, *other = right;
    return (one->end > other->end) - (one->end < other->end);
}

void timeline_add(struct timeline *timeline, struct occupancy *occupancy)
{
    for (struct slot *slot = occupancy->slots; slot < occupancy->slots + occupancy->slot_count; slot++) {
        if (!occupancy->job) {
            slot->share = NULL;
            add_edge(timeline, (struct edge){occupancy->start, slot, TAKE});
        }
        add_edge(timeline, (struct edge){occupancy->end, slot, GIVE_BACK});
    }
    occupancy->place = g_sequence_insert_sorted(timeline->occupancies, occupancy, sooner_end_first, NULL);
    if (!occupancy->job)
        g_ptr_array_add(timeline->bookings, occupancy);
    timeline->work += occupancy->slot_count;
}

void timeline_remove(struct timeline *timeline, struct occupancy *occupancy)
{
    for (const struct slot *slot = occupancy->slots; slot < occupancy->slots + occupancy->slot_count; slot++) {
        GArray *row = timeline->rows[slot->row].edges;
        for (size_t i = row->len; i-- > 0;)
            if (g_array_index(row, struct edge, i).slot == slot)
                g_array_remove_index(row, i);
    }
    g_sequence_remove(occupancy->place);
}

static void count_regarded(const struct lookahead *lookahead, struct usage *level, const struct slot *slot,
                           enum direction sign)
{
    enum regard regard = slot->occupancy->job && !lookahead->preempts
                             ? REGARD_ALL
                             : lookahead->regard(slot->occupancy, lookahead->viewer);
    if (regard == REGARD_ALL) {
        usage_count(level, &slot->amount, sign);
    } else if (regard == REGARD_ALL_BUT_CPUS) {
        struct usage rest = usage_without_cpus(slot->amount);
        usage_count(level, &rest, sign);
    }
}

/* What should have happened by now is expected in a second. */
static int64_t time_of(const struct lookahead *lookahead, const struct edge *edge)
{
    return MAX(edge->time, lookahead->now + 1);
}

/* Brings the row's level to the lookahead's start. Gives how many edges that took. */
static size_t reach_start(const struct lookahead *lookahead, size_t index, const struct usage *present)
{
    struct row *row = &lookahead->timeline->rows[index];
    size_t steps = 0;
    if (!lookahead->sweep || row->sweep != lookahead->sweep) {
        *row = (struct row){row->edges, lookahead->sweep, 0, lookahead->preempts ? (struct usage){0} : *present};
        for (; lookahead->preempts && steps < row->edges->len; steps++)
            if (row_begin(row)[steps].slot->occupancy->job)
                count_regarded(lookahead, &row->level, row_begin(row)[steps].slot, TAKE);
    }
    for (; row->passed < row->edges->len; row->passed++, steps++) {
        const struct edge *edge = &row_begin(row)[row->passed];
        if (time_of(lookahead, edge) > lookahead->start)
            break;
        count_regarded(lookahead, &row->level, edge->slot, edge->sign);
    }
    return steps;
}

static struct usage peak_of_row(const struct lookahead *lookahead, size_t index, const struct usage *present,
                                uint32_t most_cpus)
{
    const struct row *row = &lookahead->timeline->rows[index];
    lookahead->timeline->work++;
    if (!row_begin(row))
        return *present;
    size_t steps = reach_start(lookahead, index, present);
    struct usage level = row->level, peak = level;
    const struct edge *end = row_end(row);
    for (const struct edge *edge = row_begin(row) + row->passed; edge < end; edge++, steps++) {
        if (time_of(lookahead, edge) >= lookahead->end || peak.cpus > most_cpus)
            break;
        count_regarded(lookahead, &level, edge->slot, edge->sign);
        if (edge + 1 == end || time_of(lookahead, edge + 1) > time_of(lookahead, edge))
            usage_raise(&peak, &level);
    }
    lookahead->timeline->work += steps / EDGES_PER_STEP;
    return peak;
}

struct usage lookahead_node(const struct lookahead *lookahead, size_t node, uint32_t most_cpus)
{
    return peak_of_row(lookahead, node, &lookahead->timeline->machine->usage[node], most_cpus);
}

/* Nobody is preempted for a licence. */
uint64_t lookahead_license(const struct lookahead *lookahead, size_t index)
{
    const struct machine *machine = lookahead->timeline->machine;
    const struct license *license = machine->licenses->pdata[index];
    struct lookahead modest = *lookahead;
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
        .occupancies = g_sequence_new(NULL),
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
    g_sequence_foreach(timeline->occupancies, free_occupancy, NULL);
    g_sequence_free(timeline->occupancies);
    g_ptr_array_unref(timeline->bookings);
    bitmap_free(timeline->shared);
    bitmap_free(timeline->contested);
    g_free(timeline);
}
