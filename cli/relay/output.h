/* Writes the tasks' output on a thread of its own. If the reader is slow the nodes are paused, and the command still
 * answers signals. */
#pragma once

#include "cli/relay/step_nodes.h"

typedef struct output output;

output *output_new(step_nodes *nodes);

/* After step_nodes_free. Drops whatever has not been written. */
void output_free(output *out);

void output_write(output *out, int descriptor, const void *data, size_t size);

/* A line for standard error, after the output so far, with the command's name before it. */
void output_note(output *out, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* A line from a node, as it is. */
void output_notice(output *out, const char *line);

/* The loop wakes when either of these changes. */
bool output_is_written(const output *out);
int output_failure(const output *out); /* the errno of a write that failed, or 0 */
