/* noded's side of the controller's orders about burst buffers: a process for each, and its result. Nothing is kept
 * here, since the controller repeats an order until it has the result, and the process can tell what was done. */
#pragma once

#include "noded/agent/agent.h"
#include "proto/buffer.pb-c.h"

struct porter *porter_new(const struct agent *agent);

/* Work that is under way goes on without noded. */
void porter_free(struct porter *porter);

void porter_take(struct porter *porter, const BufferOrder *order);
