/* Picks out what the committee should look at: allocations and shares that are far from their use. */
#pragma once

#include "common/base/pb.h"
#include "proto/review.pb-c.h"

/* Adds the table decisions, from the tables accounts and allocations: by kind, and the most pressing first. */
void decisions_add(Review *review, arena *pool);
