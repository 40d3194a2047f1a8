/* The exchanges by which MPI ranks find each other: every node gives a share to a round, and gets them all. */
#pragma once

#include "cli/relay/step_nodes.h"

typedef struct gathering gathering;

gathering *gathering_new(callers *nodes);
void gathering_free(gathering *rounds);

void gathering_add(gathering *rounds, const struct caller_node *node, const Gather *share);

/* A node that has finished without giving its share to a round that others are waiting for, or NULL. */
const struct caller_node *gathering_find_deserter(const gathering *rounds);
