/* Bookings that outlast their round.
 *
 * Finding the opening for a job of thousands of nodes takes too long to do afresh for every job that could start behind
 * it. So a booking that took long to find stays firm for a time in proportion to its cost, and even quick passes can
 * then go past its job. Meanwhile the job starts as soon as it fits, but its booking does not move. */
#pragma once

#include "cluster/node/timeline.h"
#include "cluster/sched/queue.h"

struct firm_booking {
    struct occupancy *occupancy;
    char nodes[]; /* folded */
};

/* For sched->firm. */
GHashTable *firm_new(void);

/* Makes the entry's new booking firm, if that many steps of work make it worth while. */
void firm_consider(struct core *core, const struct entry *entry, struct occupancy *booking, const char *nodes,
                   uint64_t steps);

/* NULL if the job has none. It may be overdue. */
const struct firm_booking *firm_find(const struct core *core, const struct job *job);

static inline bool firm_holds(const struct core *core, const struct occupancy *booking)
{
    return booking->firm_until_ms > core->now_ms;
}

/* Takes the job's firm booking off the timeline. Whether it had one. */
bool firm_drop(struct core *core, const struct job *job);

/* Takes every booking off the timeline that is not firm, or is overdue. */
void firm_clear_others(struct core *core);
