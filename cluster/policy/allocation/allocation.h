/* Allocations inside the controller. A job starts only if its worst case, which is its time limit with OverTimeLimit
 * and KillWait, fits this cluster's slices. It draws that much, pays as its segments close, and gives back the rest.
 * Running jobs are never ended from here. Without allocations, each of these returns at once. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "proto/policy.pb-c.h"

struct allocations *allocations_new(void);
void allocations_free(struct allocations *allocations);

/* Borrows the policy's allocations until the next call. Those of the last policy must still be there. */
void allocations_adopt(struct core *core, const Policy *policy);
bool allocations_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
request_handler allocations_handle_leases;

/* Once a second: follows the allocations' dates, and notices that dbd has fallen silent. */
void allocations_tick(struct core *core);

/* Moves the jobs that were found to have run out to their allocations' QOS for that. Whether there were any. */
bool allocations_demote(struct core *core);

/* At the end of a batch: stores the slices that have changed, and reports them. */
void allocations_flush(struct core *core);

/* Whether an allocation of this very account lets jobs fall to that QOS, which they may then use. */
bool allocation_offers_qos(const struct core *core, const char *account, const char *qos);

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

/* Puts a component's segment in the outbox, cut where one allocation takes over from another, and pays for it if it is
 * closed. Returns how many indexes that took. */
uint32_t allocation_record(struct core *core, Placement *placement, Segment *segment);
