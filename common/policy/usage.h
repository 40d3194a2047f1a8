/* Reading the usage counters that dbd publishes. */
#pragma once

#include "common/policy/names.h"
#include "proto/policy.pb-c.h"

/* The two counters that are not a resource's. */
#define COUNTER_USAGE "usage"
#define COUNTER_WALL "wall"

/* Where the minutes that a job has yet to run are added up, one without a time limit counts as running for a year. */
#define RECKONED_LIMIT_MINUTES (365 * 24 * 60)

static inline struct policy_names usage_names(const UsageEntry *entry)
{
    return (struct policy_names){entry->account, entry->user, entry->partition, entry->qos};
}

/* As of the entry's own time; 0 if it lacks that counter. */
static inline double usage_value(const UsageEntry *entry, const char *counter)
{
    for (size_t i = 0; i < entry->n_counters; i++)
        if (g_str_equal(entry->counters[i]->name, counter))
            return entry->counters[i]->value;
    return 0;
}
