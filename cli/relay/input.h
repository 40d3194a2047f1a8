/* Sends what a descriptor yields to the nodes, no faster than the slowest of them takes it. */
#pragma once

#include "cli/relay/step_nodes.h"

#define EVERY_RANK UINT32_MAX

typedef struct input input;

/* After step_nodes_expect. Borrows the descriptor. Nothing is read until input_resume. */
input *input_new(step_nodes *nodes, int descriptor);

/* After step_nodes_free. */
void input_free(input *in);

/* For one of the node's tasks, or for EVERY_RANK. */
void input_add_reader(input *in, const struct step_node *node, uint32_t rank);

/* The node has answered that many bytes. */
void input_taken(input *in, const struct step_node *node, uint32_t bytes);

/* Reads on, if every node has called and the readers have room: call it when a node has called or finished. */
void input_resume(input *in);

/* The errno of a read that failed, or 0. After one, the nodes are never told that the input is complete. */
int input_failure(const input *in);
