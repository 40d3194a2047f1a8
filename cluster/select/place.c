#include "cluster/select/place.h"

#include "cluster/node/resources.h"
#include "cluster/select/gres.h"
#include "cluster/select/neighbours.h"

/* For a job of more, counting the candidates is cheap beside sizing them up. */
#define MANY_NODES 64

struct pick {
    const struct node *node;
    struct load capacity;
    struct load load;
    int64_t cost; /* only while picks are sorted */
};

/* One attempt, within one of the shape's choices of nodes. */
struct picking {
    const struct search *search;
    const bitmap *candidates;
    bitmap *remaining; /* those that have not been looked at */
    GArray *picks;
    struct load least;  /* on each node */
    struct load most;   /* on each node */
    struct load wanted; /* in all */
    uint64_t task_room; /* of the picks together */
    uint64_t spread_room;
    uint32_t wanted_nodes;
    uint32_t max_nodes;
};

static struct pick *pick_at(const GArray *picks, size_t index)
{
    return &g_array_index(picks, struct pick, index);
}

static void begin(struct picking *picking, const struct search *search)
{
    const struct shape *shape = search->shape;
    const struct gres_need *spread = gres_spread_need(shape);
    uint32_t per_node = shape->tasks ? MIN(shape->tasks_per_node, shape->tasks) : shape->tasks_per_node;
    picking->search = search;
    picking->wanted = (struct load){shape->tasks, spread ? spread->per_job : 0};
    picking->least = (struct load){MAX(per_node, 1), spread != NULL};
    picking->most = (struct load){per_node ? per_node : MAX(shape->tasks, 1), picking->wanted.spread};

    /* A job that needs more than the partition allows waits for that reason, or has a QOS that lets it through. */
    const struct partition_conf *limits = search->partition->conf;
    bool within_limits = shape->least && shape->least->n_shares <= limits->max_nodes;
    picking->max_nodes = within_limits ? MIN(shape->max_nodes, limits->max_nodes) : shape->max_nodes;
    bool is_range = shape->spec->has_max_nodes && !search->fewest_nodes;
    picking->wanted_nodes = is_range ? picking->max_nodes : shape->min_nodes;
}

static void add_pick(struct picking *picking, struct pick pick)
{
    g_array_append_val(picking->picks, pick);
    picking->task_room += pick.capacity.tasks;
    picking->spread_room += pick.capacity.spread;
}

static struct pick size_up(const struct picking *picking, size_t index)
{
    const struct node *node = &picking->search->machine->nodes[index];
    return (struct pick){node, fit_capacity(picking->search, node, picking->least, picking->most)};
}

static bool try_node(struct picking *picking, size_t index)
{
    if (!bitmap_test(picking->remaining, index))
        return false;
    bitmap_clear(picking->remaining, index);
    struct pick pick = size_up(picking, index);
    if (pick.capacity.tasks)
        add_pick(picking, pick);
    return pick.capacity.tasks > 0;
}

static bool pick_quota(struct picking *picking, const struct quota *quota)
{
    uint32_t found = 0;
    for (size_t i = 0; i < picking->picks->len; i++)
        found += bitmap_test(quota->nodes, pick_at(picking->picks, i)->node->index);
    EACH_BIT (index, quota->nodes)
        if (found < quota->count)
            found += try_node(picking, index);
    return found >= quota->count;
}

static bool pick_compulsory(struct picking *picking)
{
    const struct shape *shape = picking->search->shape;
    if (shape->required)
        EACH_BIT (index, shape->required)
            if (!try_node(picking, index))
                return false;
    for (size_t i = 0; i < shape->quotas->len; i++)
        if (!pick_quota(picking, &g_array_index(shape->quotas, struct quota, i)))
            return false;
    return true;
}

static bool has_room(const struct picking *picking)
{
    return picking->task_room >= picking->wanted.tasks && picking->spread_room >= picking->wanted.spread;
}

static bool wants_more(const struct picking *picking)
{
    size_t count = picking->picks->len;
    return count < picking->max_nodes && (count < picking->wanted_nodes || !has_room(picking));
}

static bool is_enough(const struct picking *picking)
{
    size_t count = picking->picks->len;
    return has_room(picking) && count >= picking->search->shape->min_nodes && count <= picking->max_nodes;
}

static int roomiest_first(const void *left, const void *right)
{
    const struct pick *one = left, *other = right;
    if (one->capacity.spread != other->capacity.spread)
        return one->capacity.spread > other->capacity.spread ? -1 : 1;
    return (one->capacity.tasks < other->capacity.tasks) - (one->capacity.tasks > other->capacity.tasks);
}

static int cheapest_first(const void *left, const void *right)
{
    const struct pick *one = left, *other = right;
    return (one->cost > other->cost) - (one->cost < other->cost);
}

enum order {
    LIGHTEST_FIRST,
    CHEAPEST_FIRST, /* by the search's cost, or else the least loaded */
    ROOMIEST_FIRST,
};

static int64_t cost_of(const struct search *search, const struct node *node)
{
    if (search->cost)
        return (int64_t)MIN(search->cost(search, node), INT64_MAX);
    return (int64_t)lookahead_node(search->lookahead, node->index, UINT32_MAX).cpus - node->conf->cpus;
}

static void pick_sorted(struct picking *picking, enum order order)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct pick));
    EACH_BIT (index, picking->remaining) {
        struct pick pick = size_up(picking, index);
        if (!pick.capacity.tasks)
            continue;
        pick.cost = order == CHEAPEST_FIRST ? cost_of(picking->search, pick.node) : 0;
        g_array_append_val(all, pick);
    }
    g_array_sort(all, order == ROOMIEST_FIRST ? roomiest_first : cheapest_first);
    for (size_t i = 0; i < all->len && wants_more(picking); i++)
        add_pick(picking, *pick_at(all, i));
}

/* Starts afresh among these nodes, which it uses up, with the ones that the job must have. */
static bool restart(struct picking *picking, bitmap *remaining)
{
    picking->remaining = remaining;
    picking->task_room = picking->spread_room = 0;
    g_array_set_size(picking->picks, 0);
    return pick_compulsory(picking);
}

static bool pick_nodes(struct picking *picking, enum order order)
{
    g_autoptr(bitmap) remaining = bitmap_copy(picking->candidates);
    if (!restart(picking, remaining))
        return false;
    if (order != LIGHTEST_FIRST)
        pick_sorted(picking, order);
    else
        for (size_t i = bitmap_next(remaining, 0); i != BITMAP_END && wants_more(picking);
             i = bitmap_next(remaining, i))
            try_node(picking, i);
    return is_enough(picking);
}

static bool pick_anywhere(struct picking *picking)
{
    const struct search *search = picking->search;
    bool by_load = search->partition->conf->least_loaded_first ||
                   search->machine->conf->select_parameters & SELECT_LEAST_LOADED ||
                   (fit_sharing_ways(search) > 1 && !search->idle_cpus_only);
    if (pick_nodes(picking, search->lookahead && (by_load || search->cost) ? CHEAPEST_FIRST : LIGHTEST_FIRST))
        return true;
    /* The preferred nodes may be too small for the job to fit on as few as it allows. */
    return picking->picks->len >= picking->max_nodes && pick_nodes(picking, ROOMIEST_FIRST);
}

static bool spans_few_enough_switches(const struct picking *picking)
{
    const struct topology_conf *topology = &picking->search->machine->conf->topology;
    if (!picking->search->max_switches || !topology->leaf_of)
        return true;
    g_autoptr(GHashTable) leaves = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < picking->picks->len; i++)
        g_hash_table_add(leaves, GUINT_TO_POINTER(topology->leaf_of[pick_at(picking->picks, i)->node->conf->index]));
    return g_hash_table_size(leaves) <= picking->search->max_switches;
}

static bool pick_in_group(void *context, const GArray *nodes)
{
    struct picking *picking = context;
    g_autoptr(bitmap) remaining = bitmap_new(picking->search->machine->node_count);
    for (size_t i = 0; i < nodes->len; i++)
        bitmap_set(remaining, g_array_index(nodes, uint32_t, i));
    if (!restart(picking, remaining))
        return false;
    for (size_t i = 0; i < nodes->len && wants_more(picking); i++)
        try_node(picking, g_array_index(nodes, uint32_t, i));
    return is_enough(picking) && spans_few_enough_switches(picking);
}

/* For a job that is known to fit. One that asks for a range of nodes gives up none for the sake of closeness, unless
 * it has asked for few switches. */
static bool pick_neighbours(struct picking *picking)
{
    const struct search *search = picking->search;
    const struct shape *shape = search->shape;
    bool keeps_count = shape->spec->has_max_nodes && !search->max_switches;
    size_t least =
        keeps_count || !shape->least ? picking->picks->len : MIN(picking->picks->len, shape->least->n_shares);
    struct neighbourhood nearby = {search->machine, picking->candidates, least, pick_in_group, picking};
    bool is_tree = search->machine->conf->topology.leaf_of != NULL;
    return (is_tree ? neighbours_in_tree : neighbours_in_grid)(&nearby);
}

static bool are_consecutive(const GArray *picks)
{
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = 0; i < picks->len; i++) {
        first = MIN(first, pick_at(picks, i)->node->conf->index);
        last = MAX(last, pick_at(picks, i)->node->conf->index);
    }
    return last - first + 1 == picks->len;
}

/* Slides a window of as many nodes as the job allows along a row of nodes that all have some room. */
static bool pick_in_row(struct picking *picking, uint32_t *row, size_t length)
{
    for (size_t start = 0; start < length; start++) {
        const GArray window = {(char *)(row + start), MIN(length - start, picking->max_nodes)};
        bool is_roomy = pick_in_group(picking, &window);
        if (is_roomy && are_consecutive(picking->picks))
            return true;
        if (!is_roomy && start + window.len == length)
            break;
    }
    return false;
}

#define GAP UINT32_MAX

static bool pick_between_gaps(struct picking *picking, uint32_t *nodes, size_t count)
{
    for (size_t start = 0, end = 0; end <= count; end++) {
        if (end < count && nodes[end] != GAP)
            continue;
        if (pick_in_row(picking, nodes + start, end - start))
            return true;
        start = end + 1;
    }
    return false;
}

/* Heavier nodes are let in only when the lighter ones will not do, at least doubling the number each time. */
static bool pick_consecutive(struct picking *picking)
{
    const struct node *nodes = picking->search->machine->nodes;
    size_t count = picking->search->machine->node_count;
    g_autofree uint32_t *as_listed = g_new(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        as_listed[i] = GAP;
    for (size_t i = 0, tried = 0; i < count; i++) {
        if (bitmap_test(picking->candidates, i) && size_up(picking, i).capacity.tasks)
            as_listed[nodes[i].conf->index] = i;
        if (i + 1 < count && (nodes[i + 1].conf->weight == nodes[i].conf->weight || i + 1 < 2 * tried))
            continue;
        if (pick_between_gaps(picking, as_listed, count))
            return true;
        tried = i + 1;
    }
    return false;
}

static bool pick_in_choice(struct picking *picking, const bitmap *choice)
{
    const struct search *search = picking->search;
    const struct topology_conf *topology = &search->machine->conf->topology;
    g_autoptr(bitmap) candidates = bitmap_copy(choice);
    bitmap_and(candidates, search->partition->nodes);
    if (search->candidates)
        bitmap_and(candidates, search->candidates);
    picking->candidates = candidates;
    if (search->shape->min_nodes > MANY_NODES && bitmap_count(candidates) < search->shape->min_nodes)
        return false;
    if (search->shape->spec->contiguous)
        return pick_consecutive(picking);
    if (!pick_anywhere(picking))
        return false;
    if (!search->lookahead || picking->picks->len == 1 || (!topology->leaf_of && topology->type != TOPOLOGY_GRID))
        return true;
    return pick_neighbours(picking) || (pick_anywhere(picking) && spans_few_enough_switches(picking));
}

static int in_listed_order(const void *left, const void *right)
{
    return ((const struct pick *)left)->node->conf->index < ((const struct pick *)right)->node->conf->index ? -1 : 1;
}

/* Every node gets a task and some of what is spread; the rest fills the nodes in order, or is dealt round them. */
static void divide(struct picking *picking)
{
    GArray *picks = picking->picks;
    bool fixed = picking->wanted.tasks == 0;
    uint32_t tasks = fixed ? 0 : picking->wanted.tasks - picks->len;
    uint64_t spread = picking->wanted.spread - picking->least.spread * picks->len;
    for (size_t i = 0; i < picks->len; i++) {
        struct pick *pick = pick_at(picks, i);
        uint64_t more = MIN(spread, pick->capacity.spread - picking->least.spread);
        pick->load = (struct load){fixed ? picking->least.tasks : 1, picking->least.spread + more};
        spread -= more;
    }
    bool in_turn = picking->search->shape->spec->overcommit;
    while (tasks) {
        uint32_t hand = in_turn ? MAX(1, tasks / picks->len) : tasks;
        for (size_t i = 0; i < picks->len; i++) {
            struct pick *pick = pick_at(picks, i);
            uint32_t more = MIN(MIN(hand, tasks), pick->capacity.tasks - pick->load.tasks);
            pick->load.tasks += more;
            tasks -= more;
        }
    }
}

static Placement *describe(const struct picking *picking, arena *pool)
{
    const struct search *search = picking->search;
    Placement *placement = PB_NEW(pool, placement);
    placement->partition = search->partition->conf->name;
    placement->n_licenses = search->shape->n_licenses;
    placement->licenses = search->shape->licenses;
    PB_SET(placement, whole_nodes, fit_takes_whole_nodes(search));
    PB_SET(placement, shared, fit_sharing_ways(search) > 1);
    PB_SET(placement, for_one_user, fit_shares_with_own_user_only(search));

    for (size_t i = 0; i < picking->picks->len; i++) {
        const struct pick *pick = pick_at(picking->picks, i);
        PB_ADD(pool, placement, shares, fit_share(search, pick->node, pick->load, pool));
    }
    resources_sum_placement(search->machine->conf, placement, pool);
    return placement;
}

static Placement *place_as_searched(const struct search *search, arena *pool)
{
    g_autoptr(GArray) picks = g_array_new(false, false, sizeof(struct pick));
    struct picking picking = {.picks = picks};
    begin(&picking, search);
    EACH_ITEM (const bitmap, choice, search->shape->choices) {
        if (!pick_in_choice(&picking, choice))
            continue;
        g_array_sort(picks, in_listed_order);
        divide(&picking);
        return describe(&picking, pool);
    }
    return NULL;
}

/* CPUs are shared only when there are too few idle ones. */
Placement *place_shape(const struct search *search, arena *pool)
{
    struct search thrifty = *search;
    thrifty.idle_cpus_only = true;
    Placement *placement = place_as_searched(&thrifty, pool);
    return placement || fit_sharing_ways(search) == 1 ? placement : place_as_searched(search, pool);
}

uint32_t place_room(const struct search *search, const struct node *node)
{
    struct picking picking = {0};
    begin(&picking, search);
    return size_up(&picking, node->index).capacity.tasks;
}
