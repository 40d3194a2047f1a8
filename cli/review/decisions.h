/* What in a review needs a decision. */
#pragma once

#include "common/base/pb.h"
#include "proto/review.pb-c.h"

/* Adds the table decisions, from the tables accounts and allocations: by kind, and the most pressing first. */
void decisions_add(Review *review, arena *pool);
