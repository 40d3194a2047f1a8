/* One cluster's decayed usage, in memory: a line of counters for each association and QOS that has been charged. A
 * counter is a plain sum of its segments' decayed use, so segments may be added in any order, and subtracted again. */
#pragma once

#include "dbd/ledger/charge.h"
#include "dbd/ledger/reset.h"
#include "dbd/ledger/sums.h"
#include "proto/policy.pb-c.h"

typedef struct counter_set counter_set;

/* Borrows the cluster's name. */
counter_set *counters_new(const char *cluster, uint32_t half_life);
void counters_free(counter_set *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(counter_set, counters_free)

/* These two come before any use is counted. An exempt QOS neither decays nor is reset each period. */
void counters_exempt(counter_set *counters, const char *qos);
void counters_note_reset(counter_set *counters, const struct ledger_reset *reset);

void counters_note_charge(counter_set *counters, const struct charge *charge);

/* A row of sums_add_usage, for a window that no reset falls inside. */
struct sum {
    int64_t charge;
    struct window window;
    const char *resource;
    double seconds;
    double decayed;
};

/* False, with nothing counted, if its charge has not been noted. */
bool counters_add_sum(counter_set *counters, const struct sum *sum);

/* Lets all counters run on to a time, so that their entries are as of then. */
void counters_age(counter_set *counters, int64_t when);

/* Counts the part of a segment from a time on; an open one goes on counting. */
void counters_add(counter_set *counters, const Segment *segment, int64_t from);

/* Takes back all that was counted of a segment. */
void counters_remove(counter_set *counters, const Segment *segment);

/* An entry, in pool, for every line, or for those that have changed since the last call. */
UsageCounters *counters_take(counter_set *counters, arena *pool, bool complete);
