/* One cluster's decayed counters, in memory: a line for each association and QOS that has been charged. Counters are
 * linear in their history, so use may be counted in any order, and taken back. */
#pragma once

#include "dbd/ledger/charge.h"
#include "dbd/ledger/reset.h"
#include "dbd/ledger/sums.h"
#include "proto/policy.pb-c.h"

typedef struct tally tally;

/* Borrows the cluster's name. */
tally *tally_new(const char *cluster, uint32_t half_life);
void tally_free(tally *counters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tally, tally_free)

/* These two come before any use is counted. An exempt QOS neither decays nor is reset each period. */
void tally_exempt(tally *counters, const char *qos);
void tally_note_reset(tally *counters, const struct ledger_reset *reset);

void tally_note_charge(tally *counters, const struct charge *charge);

/* A row of sums_add_usage, for a window that no reset falls inside. */
struct sum {
    int64_t charge;
    struct window window;
    const char *resource;
    double seconds;
    double decayed;
};

/* False, with nothing counted, if its charge has not been noted. */
bool tally_add_sum(tally *counters, const struct sum *sum);

/* Lets all counters run on to a time, so that their entries are as of then. */
void tally_age(tally *counters, int64_t when);

/* Counts the part of a segment from a time on; an open one goes on counting. */
void tally_add(tally *counters, const Segment *segment, int64_t from);

/* Takes back all that was counted of a segment. */
void tally_remove(tally *counters, const Segment *segment);

/* An entry, in pool, for every line, or for those that have changed since the last call. */
UsageCounters *tally_take(tally *counters, arena *pool, bool complete);
