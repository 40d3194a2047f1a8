/* What the files of this folder share. */
#pragma once

#include "cluster/node/timeline.h"
#include "cluster/sched/queue.h"

/* The work of looking at an entry of the queue, in the steps that the timeline counts. */
#define STEPS_PER_VISIT 4

/* For sdiag. They count from the controller's start. */
struct sched_stats {
    uint64_t queued; /* now: one for each partition that each job waits in */
    uint64_t passes;
    uint64_t pass_depth; /* of the last */
    uint64_t rounds;
    uint64_t round_depth;
    uint64_t slices;
    int64_t last_round_time;
    uint64_t bookings;
    uint64_t started;
    uint64_t backfilled;
    uint64_t backfilled_components; /* of heterogeneous jobs */
    uint64_t preempted;
};

struct refresh {

    uint64_t number;
    uint64_t next_serial; /* 0 unless one is under way */
    int64_t resting_until_ms;
};

struct sched {
    struct queue *queue;

    uint64_t passed; /* core->sched_needs.changes at the last pass */
    int64_t alarm;   /* when time alone will make such a change */
    int64_t next_pass_ms;

    struct pass *round; /* the one that is under way, or NULL */
    bool round_due;
    int64_t resting_until_ms;
    bool is_busy; /* a quick pass has started jobs since the last slice */
    struct backfill *backfill;
    GHashTable *firm; /* a serial to its struct firm_booking */
    struct gang *gang;

    struct refresh refresh;

    struct sched_stats stats;
};

/* Has the scheduler look again at that time, at the latest. */
static inline void sched_set_alarm(struct sched *sched, int64_t time)
{
    sched->alarm = MIN(sched->alarm, time);
}
