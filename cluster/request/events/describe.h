/* What readers are told of the events that a change in the outbox is marked with. */
#pragma once

#include "common/base/pb.h"
#include "proto/feed.pb-c.h"

/* The one at that index, in pool and borrowing from the change, without its position. */
Event *event_describe(const Change *change, size_t index, const char *cluster, arena *pool);
