/* Allocations inside the controller. A job starts only if its worst case, which is its time limit with OverTimeLimit
 * and KillWait, fits this cluster's slices. It draws that much, pays for its segments, and gives back the rest.
 * Running jobs are never ended from here. Without allocations, each of these returns at once. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "proto/policy.pb-c.h"

/* Moves the jobs that were found to have run out to their allocations' QOS for that. Whether there were any. */
bool allocations_demote(struct core *core);

/* Refuses a job that an allocation would pay for, if it has no time limit. */
bool allocation_admit(struct core *core, const struct job *job, GError **err);

/* Like policy_blocks. Only once nodes are chosen does it ask dbd for what is lacking, so that no slice is recalled
 * for a job that could not start anyway. */
#define ALLOCATION_ASKED_FOR "AllocationPending"
const char *allocation_blocks(struct core *core, const struct job *job, const struct partition *partition,
                              const Placement *const *placements);

/* Whether the slices can pay for a running job's time limit, which has just been raised. If dbd has yet to answer, the
 * error is ERR__UNREACHABLE, and the requests that are held on core->allocations are woken when it does. */
#define SLICE_WAIT_MS 5000
bool allocation_affords_limit(struct core *core, const struct job *job, GError **err);

/* Whether they can pay for a running component to hold those resources, in place of its own, until its limit. If not,
 * dbd is asked for what is lacking. */
bool allocation_affords_growth(struct core *core, const struct job *job, size_t component, struct tres_list resources);

/* What so many of a pending component would cost in a partition, or else its first, in pool.
 * NULL if no allocation would pay. */
Quote *allocation_quote(const struct core *core, const struct job *job, size_t component, const char *partition,
                        uint32_t count, arena *pool);

/* A job that has been given its nodes draws its worst case; one that was restored with them counts what it had drawn.
 * Either gives back what is left along with its nodes. */
void allocation_draw(struct core *core, struct job *job);
void allocation_recount(struct core *core, const struct job *job);
void allocation_release(struct core *core, struct job *job);

/* Fits a started job's draws to its limit and its size as they now are. */
void allocation_track(struct core *core, struct job *job);

/* Whether this cluster has a slice of any. */
bool allocations_are_held(const struct core *core);

/* Whether, since the last tick, one allocation has taken over from another in paying for a running job. */
bool allocation_has_changed(const struct core *core, const struct job *job);

/* A component's segment in pieces, cut where one allocation takes over from another. If it is closed, their cost
 * leaves its draws and stays reserved. The caller frees the array. */
GPtrArray *allocation_split(struct core *core, Placement *placement, Segment *segment);

/* Reserves the cost of such a piece again: after a restart, or for what is left of one. */
void allocation_reserve(struct core *core, const Segment *piece);

/* Pays for such a piece as far as end_time, and frees the rest. What is spent can never be given back. */
void allocation_pay(struct core *core, const Segment *piece, int64_t end_time);

/* For this folder: how many seconds a component's draws pay for, from the start of its open segment. */
int64_t draws_seconds(const Placement *placement, double rate);
