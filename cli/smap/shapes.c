#include "cli/smap/shapes.h"

#include <stdlib.h>
#include <string.h>

#include "common/conf/topology.h"
#include "common/text/hostlist.h"
#include "common/text/printable.h"

enum {
    GROUP = 10, /* nodes between two gaps in a row */
    DECIMAL_SIDE = 10,
};

enum axis {
    X,
    Y,
    Z
};

/* Whether the names spell out a whole box. Names that merely count, like n[000-099], have ten along the last axis. */
static bool measure_grid(const struct spot *spots, size_t count, unsigned sides[GRID_DIMENSIONS])
{
    for (size_t i = 0; i < count; i++) {
        const char *name = spots[i].node->name, *first = spots[0].node->name;
        unsigned place[GRID_DIMENSIONS];
        if (!topology_coordinates(name, place) || strlen(name) != strlen(first) ||
            strncmp(name, first, strlen(name) - GRID_DIMENSIONS) != 0)
            return false;
        for (size_t axis = 0; axis < GRID_DIMENSIONS; axis++)
            sides[axis] = MAX(sides[axis], place[axis] + 1);
    }
    bool is_box = (size_t)sides[X] * sides[Y] * sides[Z] == count && sides[Z] != DECIMAL_SIDE && sides[Z] < count;
    return count > 0 && (spots[0].node->on_grid || is_box);
}

/* A slab for each Y, from the top. X runs to the right, and Z comes forward: down and to the left. */
static void draw_grid(FILE *stream, const struct spot *spots, size_t count, const unsigned sides[GRID_DIMENSIONS])
{
    g_autofree char(*marks)[GRID_SIDE][GRID_SIDE] = g_malloc0(GRID_SIDE * sizeof *marks);
    for (size_t i = 0; i < count; i++) {
        unsigned place[GRID_DIMENSIONS];
        topology_coordinates(spots[i].node->name, place);
        marks[place[Y]][place[Z]][place[X]] = spots[i].mark;
    }
    for (unsigned y = sides[Y]; y-- > 0;) {
        for (unsigned z = 0; z < sides[Z]; z++) {
            fprintf(stream, "Y=%-2u Z=%-2u%*s", y, z, (int)(sides[Z] - 1 - z), "");
            for (unsigned x = 0; x < sides[X]; x++)
                fprintf(stream, " %c", marks[y][z][x] ? marks[y][z][x] : ' ');
            fputc('\n', stream);
        }
        fputc('\n', stream);
    }
}

/* Each row begins with the name of its first node. */
static void draw_rows(FILE *stream, const struct spot *spots, size_t count, unsigned columns)
{
    size_t margin = 0;
    for (size_t i = 0; i < count; i++)
        margin = MAX(margin, strlen(spots[i].node->name));
    size_t length = GROUP * MAX(1, (columns - MIN(columns, margin + 1)) / (GROUP + 1));
    for (size_t i = 0; i < count; i++) {
        if (i % length == 0)
            fprintf(stream, "%-*s", (int)margin, spots[i].node->name);
        fprintf(stream, "%s%c%s", i % GROUP ? "" : " ", spots[i].mark, (i + 1) % length && i + 1 < count ? "" : "\n");
    }
    fputc('\n', stream);
}

static int compare_switches(const struct spot *one, const struct spot *other)
{
    const char *left = one->node->leaf_switch, *right = other->node->leaf_switch;
    return left && right ? hostlist_compare(left, right) : !left - !right;
}

static int by_switch_and_name(const void *left, const void *right)
{
    const struct spot *one = left, *other = right;
    int order = compare_switches(one, other);
    return order ? order : hostlist_compare(one->node->name, other->node->name);
}

void shapes_draw(FILE *stream, struct spot *spots, size_t count, unsigned columns)
{
    unsigned sides[GRID_DIMENSIONS] = {0};
    qsort(spots, count, sizeof *spots, by_switch_and_name);
    bool has_switches = count > 0 && spots[0].node->leaf_switch;
    if (!has_switches && measure_grid(spots, count, sides)) {
        draw_grid(stream, spots, count, sides);
        return;
    }
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_switches(&spots[first], &spots[end]) == 0)
            end++;
        const char *leaf = spots[first].node->leaf_switch;
        g_autofree char *name = printable_copy(leaf ? leaf : "(none)");
        if (has_switches)
            fprintf(stream, "Switch %s\n", name);
        draw_rows(stream, spots + first, end - first, columns);
    }
}
