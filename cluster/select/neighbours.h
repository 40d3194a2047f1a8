/* Proposes groups of nodes that are close together on the network, the closest first. */
#pragma once

#include "cluster/node/machine.h"

struct neighbourhood {
    const struct machine *machine;
    const bitmap *candidates;
    size_t least; /* a group of fewer nodes is not worth trying */

    /* Is given the candidates of one group, as indexes in the order of choice. Whether they will do. */
    bool (*try_group)(void *context, const GArray *nodes);
    void *context;
};

/* Whether a group was accepted. Each switch is a group, the lowest and the fullest first. */
bool neighbours_in_tree(const struct neighbourhood *nearby);

/* Likewise with boxes of the grid, those most like a cube first. */
bool neighbours_in_grid(const struct neighbourhood *nearby);
