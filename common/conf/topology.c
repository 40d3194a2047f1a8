#include "common/conf/topology.h"

#include <string.h>

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/text/hostlist.h"

enum {
    MAX_SWITCHES = 20000,
    MAX_LEVELS = 16,
    MAX_LINKS = 10000000, /* of switches to the leaves beneath their children */
};

const struct setting_word topology_type_words[] = {
    {"topology/none", TOPOLOGY_NONE},
    {"topology/default", TOPOLOGY_NONE},
    {"topology/tree", TOPOLOGY_TREE},
    {"topology/3d_torus", TOPOLOGY_GRID},
    {0},
};

const struct setting switch_settings[] = {
    {"SwitchName", &setting_text, offsetof(struct switch_conf, name), .help = "Opens the line"},
    {"Nodes", &setting_text, offsetof(struct switch_conf, nodes), .help = "For a leaf: a host list of the nodes on it"},
    {"Switches", &setting_text, offsetof(struct switch_conf, switches),
     .help = "For any other: a host list of the switches beneath it"},
    {0},
};

bool topology_read_switch(struct conf *conf, const struct conf_line *line, GError **err)
{
    GPtrArray *switches = conf->topology.switches;
    struct switch_conf *added = ARENA_NEW(conf->pool, struct switch_conf, 1);

    setting_apply_line(switch_settings, added, conf->pool, line, conf->findings);
    if (!added->name || !added->nodes == !added->switches)
        return error_set(err, ERR__BAD_INPUT, "a switch needs a SwitchName, and either Nodes or Switches");
    if (switches->len == MAX_SWITCHES)
        return error_set(err, ERR__TOO_LARGE, "a cluster may have at most %d switches", MAX_SWITCHES);
    added->place = arena_printf(conf->pool, "%s:%u", line->file, line->number);
    added->index = switches->len;
    g_ptr_array_add(switches, added);
    return true;
}

static bool visit_line(const struct conf_line *line, void *conf, GError **err)
{
    return topology_read_switch(conf, line, err);
}

struct linker {
    struct conf *conf;
    GHashTable *by_name;
    bitmap *linked;
    size_t links;
};

static void add_member(struct switch_conf *parent, uint32_t index, arena *pool)
{
    parent->members = arena_grow(pool, parent->members, parent->member_count, sizeof index);
    parent->members[parent->member_count++] = index;
}

static void link_leaf(struct conf *conf, struct switch_conf *leaf, const GPtrArray *names)
{
    EACH_ITEM (const char, name, names) {
        const struct node_conf *node = conf_find_node(conf, name);

        if (node && conf->topology.leaf_of[node->index] == TOPOLOGY_NO_LEAF) {
            conf->topology.leaf_of[node->index] = leaf->index;
            add_member(leaf, node->index, conf->pool);
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): MAX_LEVELS bounds it */
static bool link_switch(struct linker *linker, struct switch_conf *parent, unsigned depth, GError **err)
{
    if (bitmap_test(linker->linked, parent->index))
        return true;
    if (depth > MAX_LEVELS || linker->links > MAX_LINKS)
        return error_set(err, ERR__BAD_INPUT, "%s: switch \"%s\" is in a loop, or the tree is too large", parent->place,
                         parent->name);
    g_autoptr(GPtrArray) names = hostlist_expand(parent->nodes ? parent->nodes : parent->switches, err);
    if (!names)
        return error_prefix(err, "%s", parent->place);
    g_autoptr(bitmap) leaves = bitmap_new(linker->conf->topology.switches->len);
    for (size_t i = 0; parent->switches && i < names->len; i++) {
        struct switch_conf *child = g_hash_table_lookup(linker->by_name, names->pdata[i]);

        if (!child)
            return error_set(err, ERR__BAD_INPUT, "%s: there is no switch \"%s\"", parent->place,
                             (const char *)names->pdata[i]);
        if (!link_switch(linker, child, depth + 1, err))
            return false;
        parent->level = MAX(parent->level, child->level + 1);
        for (size_t j = 0; j < (child->nodes ? 1 : child->member_count); j++, linker->links++)
            bitmap_set(leaves, child->nodes ? child->index : child->members[j]);
    }
    EACH_BIT (leaf, leaves)
        add_member(parent, leaf, linker->conf->pool);
    if (parent->nodes)
        link_leaf(linker->conf, parent, names);
    bitmap_set(linker->linked, parent->index);
    return true;
}

static bool link_tree(struct conf *conf, GError **err)
{
    struct topology_conf *topology = &conf->topology;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(bitmap) linked = bitmap_new(topology->switches->len);
    struct linker linker = {conf, by_name, linked};

    topology->leaf_of = ARENA_NEW(conf->pool, uint32_t, conf->nodes->len);
    for (size_t i = 0; i < conf->nodes->len; i++)
        topology->leaf_of[i] = TOPOLOGY_NO_LEAF;
    EACH_ITEM (struct switch_conf, each, topology->switches)
        if (!g_hash_table_insert(by_name, (void *)each->name, each))
            return error_set(err, ERR__BAD_INPUT, "%s: switch \"%s\" is defined twice", each->place, each->name);
    EACH_ITEM (struct switch_conf, each, topology->switches)
        if (!link_switch(&linker, each, 0, err))
            return false;
    return true;
}

bool topology_finish(struct conf *conf, bool relocated, GError **err)
{
    if (conf->topology.type != TOPOLOGY_TREE)
        return true;
    const char *path = conf_companion(conf, "topology.conf", conf->pool);

    if (conf->topology.switches->len == 0 && path &&
        !reader_read_file(&(struct reader){visit_line, conf, relocated}, path, err))
        return false;
    if (conf->topology.switches->len > 0)
        return link_tree(conf, err);
    findings_add(conf->findings, FINDING_UNUSED, &(struct conf_line){conf->path},
                 "TopologyPlugin is not used: no topology.conf names any switch");
    return true;
}

bool topology_coordinates(const char *node_name, unsigned coordinates[GRID_DIMENSIONS])
{
    static const char digits[] = G_CSET_DIGITS G_CSET_A_2_Z;
    size_t length = strlen(node_name);

    for (size_t axis = 0; axis < GRID_DIMENSIONS; axis++) {
        const char *digit =
            length >= GRID_DIMENSIONS ? strchr(digits, node_name[length - GRID_DIMENSIONS + axis]) : NULL;

        if (!digit)
            return false;
        coordinates[axis] = digit - digits;
    }
    return true;
}
