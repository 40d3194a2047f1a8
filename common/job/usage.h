/* Sums up what a step's tasks used on each of its nodes. */
#pragma once

#include "common/base/pb.h"
#include "proto/step.pb-c.h"

/* Adds one node's part to the view's usage, copying into pool. */
void usage_merge(StepView *view, const StepUsage *part, arena *pool);
