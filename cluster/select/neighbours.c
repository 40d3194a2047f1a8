#include "cluster/select/neighbours.h"

/* Room is what a group was chosen for, so one that is refused is refused for a constraint, as the next may well be. */
#define MAX_BOXES_TRIED 64
#define MAX_BOX_SHAPES 24

static const struct switch_conf *switch_at(const struct neighbourhood *nearby, uint32_t index)
{
    return nearby->machine->conf->topology.switches->pdata[index];
}

/* How many candidates are beneath each switch. The caller frees the counts. */
static uint32_t *count_beneath(const struct neighbourhood *nearby)
{
    const struct topology_conf *topology = &nearby->machine->conf->topology;
    uint32_t *counts = g_new0(uint32_t, topology->switches->len);
    EACH_BIT (index, nearby->candidates) {
        uint32_t leaf = topology->leaf_of[nearby->machine->nodes[index].conf->index];
        if (leaf != TOPOLOGY_NO_LEAF)
            counts[leaf]++;
    }
    EACH_ITEM (const struct switch_conf, parent, topology->switches)
        for (size_t i = 0; parent->level > 0 && i < parent->member_count; i++)
            counts[parent->index] += counts[parent->members[i]];
    return counts;
}

static int tightest_first(const void *left, const void *right, void *counts)
{
    const struct switch_conf *one = *(struct switch_conf *const *)left, *other = *(struct switch_conf *const *)right;
    if (one->level != other->level)
        return one->level < other->level ? -1 : 1;
    return (int)((const uint32_t *)counts)[one->index] - (int)((const uint32_t *)counts)[other->index];
}

static int roomiest_first(const void *left, const void *right, void *counts)
{
    return -tightest_first(left, right, counts);
}

static int lower_first(const void *left, const void *right)
{
    return *(const uint32_t *)left < *(const uint32_t *)right ? -1 : 1;
}

static void add_leaf(const struct neighbourhood *nearby, const struct switch_conf *leaf, GArray *nodes)
{
    size_t first = nodes->len;
    for (size_t i = 0; i < leaf->member_count; i++) {
        uint32_t index = nearby->machine->listed[leaf->members[i]]->index;
        if (bitmap_test(nearby->candidates, index))
            g_array_append_val(nodes, index);
    }
    if (nodes->len > first)
        qsort(&g_array_index(nodes, uint32_t, first), nodes->len - first, sizeof(uint32_t), lower_first);
}

/* The roomiest leaves come first, so that the job spans as few as it can. */
static bool try_switch(const struct neighbourhood *nearby, const struct switch_conf *top, uint32_t *counts)
{
    g_autoptr(GPtrArray) leaves = g_ptr_array_new();
    for (size_t i = 0; i < (top->level > 0 ? top->member_count : 1); i++)
        g_ptr_array_add(leaves, (void *)(top->level > 0 ? switch_at(nearby, top->members[i]) : top));
    g_ptr_array_sort_with_data(leaves, roomiest_first, counts);
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    EACH_ITEM (const struct switch_conf, leaf, leaves)
        add_leaf(nearby, leaf, nodes);
    return nearby->try_group(nearby->context, nodes);
}

bool neighbours_in_tree(const struct neighbourhood *nearby)
{
    g_autofree uint32_t *counts = count_beneath(nearby);
    g_autoptr(GPtrArray) switches = g_ptr_array_new();
    EACH_ITEM (struct switch_conf, each, nearby->machine->conf->topology.switches)
        if (counts[each->index] >= nearby->least)
            g_ptr_array_add(switches, each);
    g_ptr_array_sort_with_data(switches, tightest_first, counts);
    EACH_ITEM (const struct switch_conf, each, switches)
        if (try_switch(nearby, each, counts))
            return true;
    return false;
}

struct triple {
    unsigned x, y, z;
};

/* EACH_POINT (point, sides): those of a box that has a corner at the origin. */
#define EACH_POINT(name, sides) \
    for (struct triple name = {0}; (name).x < (sides).x; (name).z = ((name).z + 1) % (sides).z, \
                       (name).y = ((name).y + !(name).z) % (sides).y, (name).x += !(name).y && !(name).z)

struct grid {
    struct triple sides;
    uint32_t node[GRID_SIDE][GRID_SIDE][GRID_SIDE];              /* one more than a candidate's index, or 0 */
    uint32_t below[GRID_SIDE + 1][GRID_SIDE + 1][GRID_SIDE + 1]; /* how many are lower on all three axes */
};

static struct grid *grid_new(const struct neighbourhood *nearby)
{
    struct grid *grid = g_new0(struct grid, 1);
    EACH_BIT (index, nearby->candidates) {
        unsigned at[GRID_DIMENSIONS];
        if (!topology_coordinates(nearby->machine->nodes[index].conf->name, at))
            continue;
        grid->node[at[0]][at[1]][at[2]] = index + 1;
        grid->sides = (struct triple){MAX(grid->sides.x, at[0] + 1), MAX(grid->sides.y, at[1] + 1),
                                      MAX(grid->sides.z, at[2] + 1)};
    }
    __auto_type sum = grid->below;
    EACH_POINT (point, grid->sides) {
        unsigned x = point.x, y = point.y, z = point.z;
        sum[x + 1][y + 1][z + 1] = (grid->node[x][y][z] > 0) + sum[x][y + 1][z + 1] + sum[x + 1][y][z + 1] +
                                   sum[x + 1][y + 1][z] - sum[x][y][z + 1] - sum[x][y + 1][z] - sum[x + 1][y][z] +
                                   sum[x][y][z];
    }
    return grid;
}

static uint32_t count_in_box(const struct grid *grid, struct triple low, struct triple sides)
{
    __auto_type sum = grid->below;
    struct triple high = {low.x + sides.x, low.y + sides.y, low.z + sides.z};
    return sum[high.x][high.y][high.z] - sum[low.x][high.y][high.z] - sum[high.x][low.y][high.z] -
           sum[high.x][high.y][low.z] + sum[low.x][low.y][high.z] + sum[low.x][high.y][low.z] +
           sum[high.x][low.y][low.z] - sum[low.x][low.y][low.z];
}

static int most_compact_first(const void *left, const void *right)
{
    const struct triple *one = left, *other = right;
    int girth = (int)(one->x + one->y + one->z) - (int)(other->x + other->y + other->z);
    return girth ? girth : (int)(one->x * one->y * one->z) - (int)(other->x * other->y * other->z);
}

static bool try_box(const struct neighbourhood *nearby, const struct grid *grid, struct triple low, struct triple sides)
{
    g_autoptr(GArray) nodes = g_array_new(false, false, sizeof(uint32_t));
    EACH_POINT (point, sides) {
        uint32_t node = grid->node[low.x + point.x][low.y + point.y][low.z + point.z];
        if (node--)
            g_array_append_val(nodes, node);
    }
    return nearby->try_group(nearby->context, nodes);
}

bool neighbours_in_grid(const struct neighbourhood *nearby)
{
    g_autofree struct grid *grid = grid_new(nearby);
    g_autoptr(GArray) shapes = g_array_new(false, false, sizeof(struct triple));
    EACH_POINT (corner, grid->sides) {
        struct triple sides = {corner.x + 1, corner.y + 1, corner.z + 1};
        if (sides.z == (nearby->least - 1) / ((size_t)sides.x * sides.y) + 1)
            g_array_append_val(shapes, sides);
    }
    g_array_sort(shapes, most_compact_first);
    size_t tries = 0;
    for (size_t i = 0; i < MIN(shapes->len, MAX_BOX_SHAPES); i++) {
        struct triple sides = g_array_index(shapes, struct triple, i);
        struct triple leeway = {grid->sides.x - sides.x + 1, grid->sides.y - sides.y + 1, grid->sides.z - sides.z + 1};
        EACH_POINT (low, leeway)
            if (count_in_box(grid, low, sides) >= nearby->least && tries++ < MAX_BOXES_TRIED &&
                try_box(nearby, grid, low, sides))
                return true;
    }
    return false;
}
