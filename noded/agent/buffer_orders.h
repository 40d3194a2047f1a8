/* Runs a skerry-step --stage for each order about a burst buffer, and sends the controller its result. Nothing is
 * stored here: the controller repeats an order until it has the result, and a repeated order does no work twice. */
#pragma once

#include "noded/agent/agent.h"
#include "proto/buffer.pb-c.h"

struct buffer_orders *buffer_orders_new(const struct agent *agent);

/* Work that is under way goes on without noded. */
void buffer_orders_free(struct buffer_orders *orders);

void buffer_orders_add(struct buffer_orders *orders, const BufferOrder *order);
