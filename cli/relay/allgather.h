/* The exchange by which MPI ranks find each other. In each round every node sends its share, and once all have, each
 * gets them all. */
#pragma once

#include "cli/relay/step_nodes.h"

typedef struct allgather allgather;

allgather *allgather_new(step_nodes *nodes);
void allgather_free(allgather *rounds);

void allgather_add(allgather *rounds, const struct step_node *node, const Gather *share);

/* A node that has finished without giving its share to a round that others are waiting for, or NULL. */
const struct step_node *allgather_find_missing(const allgather *rounds);
