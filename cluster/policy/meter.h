/* Running totals over a group of jobs that a limit applies to: an association with all beneath it, a QOS, or one
 * user's or account's jobs in a QOS. They are kept up as jobs change, so that a check never walks the jobs. */
#pragma once

#include "cluster/policy/footprint.h"
#include "common/policy/names.h"

struct meter {
    struct policy_names names; /* its own */
    int64_t submitted;
    int64_t running;
    int64_t accruing;
    GQueue awaiting_accrual; /* the tallies of jobs that this meter keeps from accruing age, oldest first */
    GArray *gauges;
    GHashTable *nodes; /* each node in use, to how many of the jobs use it */
    int64_t epoch;     /* the gauges count time from here, to keep their precision */
};

GHashTable *meters_new(void);

/* Made at first use. */
struct meter *meter_of(GHashTable *meters, struct policy_names names);

/* Adds a running job, with sign 1, or takes it away, with -1. */
void meter_count(struct meter *meter, const struct footprint *footprint, int sign);

/* How much of a resource, whose name is interned, the running jobs hold. A node that they share counts once. */
double meter_held(const struct meter *meter, const char *resource);

/* The resource-minutes that they would yet be charged if each ran to its time limit. */
double meter_minutes_to_run(const struct meter *meter, const char *resource, int64_t now);

/* How many of a placement's nodes none of the jobs use. */
double meter_new_nodes(const struct meter *meter, const Placement *placement);
