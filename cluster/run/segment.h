/* The ledger's view of a run: a segment for each component, for each stretch of time that the run is not suspended. */
#pragma once

#include "cluster/job/job.h"

void segments_open(struct core *core, struct job *job);

/* Tells dbd again of the open ones, if there are any. */
void segments_repeat(struct core *core, struct job *job);

/* Does nothing if none is open. */
void segments_close(struct core *core, struct job *job, int64_t time);

/* At the end of a run: closes its segments so that they come to the seconds that it really ran. That may shorten those
 * that were closed before the news of its end arrived. */
void segments_settle(struct core *core, struct job *job, uint32_t seconds);

/* After that: closed segments for a time that may yet be charged, in the batch's pool. Their cost is reserved, and dbd
 * is not told of them. Returns their number. */
size_t segments_reserve(struct core *core, struct job *job, int64_t start_time, int64_t end_time, Segment ***pieces);

/* Between two segments: the next is charged to the same payers, for what the component now holds. */
void segment_reprice(struct core *core, struct job *job, size_t component);

/* After the person who pays has got another name: has the segments that may yet be sent use it. */
void segments_carry_over(struct job *job);

/* Tells dbd where one allocation has taken over from another in an open segment. */
void segments_tick(struct core *core);
