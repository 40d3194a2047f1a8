/* How much of each allocation was left at the end of a review's period, and when it runs out at its recent pace. */
#pragma once

#include "common/base/pb.h"
#include "proto/allocation.pb-c.h"
#include "proto/review.pb-c.h"

/* Adds the tables allocations and burn_down, for the allocations of the accounts shown that were open in the period.
 * The page must have been asked for with the review's cuts. */
void forecast_add(Review *review, const AllocationPage *page, arena *pool);
