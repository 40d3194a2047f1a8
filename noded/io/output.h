/* The output of a node's tasks, on its way to srun. While it is paused, the tasks' pipes fill and they wait. */
#pragma once

#include "common/stream/stream.h"

typedef struct outputs outputs;

typedef void (*output_sink)(void *context, const Frame *frame);
outputs *outputs_new(uv_loop_t *loop, output_sink sink, void *context);

/* Takes a pipe or the master of a terminal. */
void outputs_add(outputs *set, int file, uint32_t rank, bool is_error, bool whole_lines);

void outputs_pause(outputs *set, bool paused);

/* Passes on all that a task has written so far, paused or not. */
void outputs_flush(outputs *set, uint32_t rank);

/* Likewise for all tasks, for the last time. */
void outputs_close(outputs *set);

/* Sends the most recent output to an sattach that has just joined. */
void outputs_replay(const outputs *set, stream *link);
