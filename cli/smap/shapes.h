/* The ways to lay nodes out: as a grid in three dimensions, by switch, or in plain rows. */
#pragma once

#include <stdio.h>

#include "proto/cluster.pb-c.h"

struct spot {
    const NodeView *node;
    char mark;
};

/* Sorts the spots, and ends with a blank line. */
void shapes_draw(FILE *stream, struct spot *spots, size_t count, unsigned columns);
