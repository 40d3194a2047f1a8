/* What each node and licence is expected to hold, from now on.
 *
 * An occupancy is a placement over a span of time. Those of the jobs that have nodes are always here, and end at their
 * time limits. Those of waiting jobs are bookings, which a plan adds and clears. Looking at a node costs only as much
 * as that node has occupancies. */
#pragma once

#include "cluster/node/machine.h"

/* How long a job without a time limit is expected to run. */
#define TIMELINE_YEAR (365 * 24 * 3600)

/* Where a job stands in the queue. The fields are in order of weight. No two entries of the queue have the same rank.
 */
struct rank {
    bool has_victims; /* it has preempted jobs, which must not take their place back */
    bool in_reservation;
    uint32_t tier;
    uint32_t priority;
    uint32_t partition; /* its index, which only breaks the last tie */
    uint64_t serial;
};

/* What decides who may preempt a job, and how. */
struct preemptibility {
    const char *qos; /* interned; NULL if it has none */
    unsigned mode;   /* PREEMPT_CANCEL, _REQUEUE or _SUSPEND; 0 if nothing may preempt it now */
    uint32_t worth;  /* of two victims, the one with less goes first */
    bool leaving;    /* it has been preempted already, or is ending */
};

/* An occupancy's part of one row. The rows are the nodes, by index, and then the licences. */
struct slot {
    struct occupancy *occupancy;
    size_t row;
    const NodeShare *share; /* of a job that has the node; else NULL */
    struct usage amount;
};

struct occupancy {
    struct job *job; /* NULL for a booking */
    int64_t start;
    int64_t end;
    struct rank rank;
    struct preemptibility preemptibility;
    bool lends_cpus;       /* an operator has suspended it */
    int64_t firm_until_ms; /* of a booking that is firm; else 0 */
    GSequenceIter *place;
    size_t slot_count;
    struct slot slots[];
};

/* A slot is taken or given back. A job that has its nodes has only the second. */
struct edge {
    int64_t time;
    const struct slot *slot;
    enum direction sign;
};

struct row {
    GArray *edges; /* by time; NULL until needed */

    /* How far the last sweep has come, and what is in use there. */
    uint64_t sweep;
    size_t passed;
    struct usage level;
};

struct timeline {
    const struct machine *machine;
    struct row *rows;
    uint64_t sweeps;
    GSequence *occupancies; /* by their ends */
    GPtrArray *bookings;    /* of occupancies */
    bitmap *shared;         /* the nodes that have a job which shares its CPUs */
    bitmap *contested;      /* and those that have one which can be preempted */
    uint64_t work;          /* counts the steps taken in looking at it, which is how planning is rationed */
};

/* An occupancy that is in no timeline, with only its slots set. It passes over what slurm.conf no longer has. */
struct occupancy *occupancy_new(const struct machine *machine, const Placement *const *placements, size_t count,
                                uint32_t uid);

/* The timeline takes the occupancy, which must not change until it is given back. */
void timeline_add(struct timeline *timeline, struct occupancy *occupancy);
void timeline_remove(struct timeline *timeline, struct occupancy *occupancy);

/* EACH_EDGE (edge, timeline, row) */
#define EACH_EDGE(name, timeline, index) \
    for (const struct edge *name = row_begin(&(timeline)->rows[index]); (name) != row_end(&(timeline)->rows[index]); \
         (name)++)

static inline const struct edge *row_begin(const struct row *row)
{
    return row->edges && row->edges->len ? &g_array_index(row->edges, struct edge, 0) : NULL;
}

static inline const struct edge *row_end(const struct row *row)
{
    return row->edges && row->edges->len ? &g_array_index(row->edges, struct edge, row->edges->len) : NULL;
}

/* How much of another's occupancy a job must reckon with. */
enum regard {
    REGARD_ALL,
    REGARD_ALL_BUT_CPUS, /* it would suspend the other */
    REGARD_NOTHING,
};

/* A job's view of the timeline, over the time for which it would run. */
struct lookahead {
    struct timeline *timeline;
    int64_t now;
    int64_t start;
    int64_t end;
    enum regard (*regard)(const struct occupancy *occupancy, const void *viewer);
    const void *viewer;
    bool preempts; /* if not, jobs that have their nodes are regarded in full */

    /* Lookaheads with the same number here, from timeline->sweeps, go on from where the last one started. They must be
     * alike but for their times, start no earlier, and see no change to the timeline. 0 for one that stands alone. */
    uint64_t sweep;
};

/* The most that is in use at any time of the lookahead, of each resource. It looks no further once it has
 * found more than that many CPUs in use. */
struct usage lookahead_node(const struct lookahead *lookahead, size_t node, uint32_t most_cpus);

/* The most that are in use at any time of the lookahead, of the machine's licence with that index. */
uint64_t lookahead_license(const struct lookahead *lookahead, size_t index);

struct timeline *timeline_new(const struct machine *machine);
void timeline_free(struct timeline *timeline);
