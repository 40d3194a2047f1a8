/* Reading the usage counters that dbd publishes. */
#pragma once

#include "common/policy/names.h"
#include "proto/policy.pb-c.h"

/* The two counters that are not a resource's. */
#define COUNTER_USAGE "usage"
#define COUNTER_WALL "wall"

static inline struct policy_names usage_names(const UsageEntry *entry)
{
    return (struct policy_names){entry->account, entry->user, entry->partition, entry->qos};
}
