/* noded's orders to a shepherd (signal, end, call back), as they pass through the step's FIFO. Each is one atomic
 * write, so a noded that dies leaves none half written. */
#pragma once

#include "common/base/pb.h"
#include "proto/shepherd.pb-c.h"

/* Never blocks: it fails if the shepherd has gone, or has stopped reading. */
bool order_send(int fifo, const Order *order, GError **err);

/* The next order, in pool, or NULL if none is waiting. */
Order *order_take(int fifo, arena *pool);

/* Ends every step in a spool at once, and waits until their shepherds have saved their results. */
bool order_abandon_all(const char *spool_path, GError **err);
