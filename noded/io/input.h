/* The standard input of a node's tasks: each gets all that srun sends, at the pace of the slowest. */
#pragma once

#include "common/stream/stream.h"

#define INPUT_FOR_ALL UINT32_MAX /* in place of a rank */

typedef struct inputs inputs;

/* taken is called once every task has had a piece of input, or can take no more. */
typedef void (*input_receipt)(void *context, stream *sender, uint32_t size);
inputs *inputs_new(uv_loop_t *loop, input_receipt taken, void *context);

/* Takes a pipe or the master of a terminal. */
void inputs_add(inputs *set, int file, uint32_t rank, bool is_terminal);

/* Input that comes before this call is kept for the tasks that are still to be added. */
void inputs_start(inputs *set);

void inputs_write(inputs *set, ProtobufCBinaryData data, uint32_t rank, stream *sender);

/* Whether it holds more than a few senders that keep to their windows would send. */
bool inputs_are_full(const inputs *set);

void inputs_end(inputs *set);
void inputs_resize(inputs *set, const WindowSize *window);

/* For a task that has ended. */
void inputs_drop(inputs *set, uint32_t rank);
