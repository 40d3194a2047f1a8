/* dbd's part in allocations, for a net: its real rules, with its records in memory, and an auditor who reads every
 * cluster's ledger. Amounts here are billing seconds. */
#pragma once

#include "common/allocation/lease.h"
#include "tests/unit/cluster/federation_net.h"

#define BANK_MAX_ALLOCATIONS 4

struct bank {
    Allocation *allocations[BANK_MAX_ALLOCATIONS];
    size_t count;
    struct slice_entry entries[BANK_MAX_ALLOCATIONS][NET_MAX_CLUSTERS];
    int64_t heard_at_ms[NET_MAX_CLUSTERS];
    bool reissues; /* broken on purpose: it takes back the idle slice of a cluster that it cannot reach */
};

/* Adds an allocation of account science, with more fields such as "end_time=1800000100", and tells the clusters. */
Allocation *bank_grant(struct net *net, int64_t seconds, const char *fields);
void bank_credit(struct net *net, Allocation *allocation, int64_t seconds);

/* For the net: takes a beacon or a report. */
void bank_take(struct net *net, size_t from, const Envelope *envelope);

/* What the clusters' ledgers charge to an allocation in closed segments, and what their jobs have drawn from it. */
double bank_spent(const struct net *net, const Allocation *allocation);
double bank_drawn(const struct net *net, const Allocation *allocation);

/* NULL, or else how an allocation is overspent or a running job is not paid for. */
const char *bank_audit(const struct net *net);
