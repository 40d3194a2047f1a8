/* A stopwatch with a total for each pending reason.
 *
 * A job in the queue shares its reason with the rest of its lane, and a lane's reason changes without its jobs being
 * visited. So the lane has a stopwatch too: a job takes the lane's totals off its own when it joins, and adds them back
 * when it leaves. */
#pragma once

#include "common/base/pb.h"
#include "proto/job.pb-c.h"

/* It begins zeroed. Reasons are static or interned. */
struct waits {
    const char *reason; /* NULL while it stands still */
    int64_t since;
    struct totals *totals; /* or NULL */
};

void waits_clear(struct waits *waits);

/* From now on, time counts towards this reason; or with NULL, towards none. */
void waits_turn(struct waits *waits, const char *reason, int64_t now);

/* Adds another's totals as of now, or with a sign of -1 takes them off. */
void waits_add(struct waits *waits, const struct waits *other, int sign, int64_t now);

/* The totals that are above zero, as a repeated field in pool; and the reverse. */
Wait **waits_list(const struct waits *waits, int64_t now, size_t *count, arena *pool);
void waits_restore(struct waits *waits, Wait *const *list, size_t count);
