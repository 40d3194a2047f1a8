/* The network's shape: a tree of switches, from topology.conf, or a grid that the nodes' names spell out. */
#pragma once

#include "common/conf/setting.h"

enum topology_type {
    TOPOLOGY_NONE,
    TOPOLOGY_TREE,
    TOPOLOGY_GRID,
};

struct switch_conf {
    const char *name;
    const char *nodes; /* host lists, as written; it has one of the two */
    const char *switches;
    const char *place; /* FILE:LINE */
    size_t index;
    uint32_t level; /* 0 for a leaf, which has nodes */

    /* Indexes: a leaf's nodes, or all the leaves beneath any other switch. A node belongs to the first leaf that names
     * it, and names that slurm.conf lacks are passed over. */
    uint32_t *members;
    size_t member_count;
};

#define TOPOLOGY_NO_LEAF UINT32_MAX

struct topology_conf {
    enum topology_type type;
    GPtrArray *switches; /* struct switch_conf, as written */
    uint32_t *leaf_of;   /* for each node; NULL unless a tree is in force */
};

extern const struct setting_word topology_type_words[];
extern const struct setting switch_settings[];

struct conf;

/* For conf.c: takes a SwitchName line; and once the nodes are numbered, reads topology.conf and links the tree. */
bool topology_read_switch(struct conf *conf, const struct conf_line *line, GError **err);
bool topology_finish(struct conf *conf, bool relocated, GError **err);

#define GRID_DIMENSIONS 3
#define GRID_SIDE 36

/* A node's place on the grid is the last three characters of its name, each a digit or a capital letter. */
bool topology_coordinates(const char *node_name, unsigned coordinates[GRID_DIMENSIONS]);
