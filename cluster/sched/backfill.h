/* A round's plan: waiting jobs booked on the timeline, in order of rank, each at its earliest opening.
 *
 * It is made only as far as it is needed: up to a job that could start out of turn, or to its end if somebody has
 * asked when jobs will start. The timeline counts steps of work, and a call stops when that count reaches until. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/sched/earliest.h"

struct backfill *backfill_new(const struct core *core);
void backfill_free(struct backfill *backfill);

/* Clears the last round's bookings, but for those that are firm. */
void backfill_begin(struct core *core);

/* For a job that leaves the queue. */
void backfill_forget(struct core *core, const struct job *job);

/* Books the jobs that rank ahead, until one is booked before the given time. Whether all were booked without that. */
bool backfill_clears(struct core *core, const struct rank *rank, int64_t time, uint64_t until);

/* Whether the round is over: at once, unless the whole plan is awaited. */
bool backfill_conclude(struct core *core, uint64_t until);

/* Puts a job on the timeline. Gives how many times this round has done so, which is once for each task. */
uint32_t backfill_book(const struct queued_job *queued_job, struct opening opening);

/* A request that wants expected starts calls this first, and returns true at once if it does: the request is then held
 * until the whole plan has been made. Unless it must have the bookings too, a fairly recent plan will do. */
bool backfill_await(struct core *core, struct request *request, bool needs_bookings);
bool backfill_is_awaited(const struct backfill *backfill);

/* What the last whole plan foresaw for a job. */
struct expectation {
    uint64_t serial;
    int64_t start;
    const char **nodes; /* for each component, folded */
    uint32_t bookings;
};

/* NULL if the job is not in the queue, or the plan did not reach it. Valid until the scheduler next runs. */
const struct expectation *backfill_expectation(const struct core *core, const struct job *job);

/* The earliest that a job may start in a partition: without backfill, not before those that are booked there. */
int64_t backfill_floor(const struct queued_job *queued_job);

/* Two numbers for each node, for one search at a time to use. */
uint32_t *backfill_scratch(struct backfill *backfill);
