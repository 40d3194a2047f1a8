/* The ways to lay nodes out: as a grid in three dimensions, by switch, or in plain rows. */
#pragma once

#include <stdio.h>

#include "proto/cluster.pb-c.h"

struct spot {
    const NodeView *node;
    char mark;
};

/* The spots are in order of name, and may be put in another. Ends with a blank line. */
void shapes_draw(FILE *stream, struct spot *spots, size_t count, unsigned columns);
