/* A waiting job, in one of its partitions, as it looks for room on the timeline. */
#pragma once

#include "cluster/node/timeline.h"
#include "cluster/sched/queue.h"
#include "cluster/select/place.h"
#include "proto/policy.pb-c.h"

struct queued_job {
    struct core *core;
    const struct job *job;
    const struct partition *partition;
    struct rank rank;
    const Qos *qos;     /* or NULL */
    uint32_t minutes;   /* how long it means to run: at first, the least that it would settle for */
    bool plans;         /* it respects the bookings of the jobs ahead of it */
    bool respects_firm; /* or only those that are firm */
    bool preempts;
    bool fewest_nodes;
};

struct queued_job queued_job_of(struct core *core, const struct job *job, struct rank rank, bool plans);

/* Whether its shape and its time are all that decide where it fits. */
bool queued_job_is_plain(const struct queued_job *queued_job);

/* The longest that it could run, if it started now. */
uint32_t queued_job_most_minutes(const struct queued_job *queued_job);

/* These borrow the job and the lookahead. The search has no candidates yet. */
struct lookahead queued_job_lookahead(const struct queued_job *queued_job, int64_t start);
struct search queued_job_search(const struct queued_job *queued_job, const struct lookahead *lookahead,
                                size_t component);

/* The caller frees these sets: all the nodes that it could use, and those of them that may have room for it now. */
bitmap *queued_job_wanted_nodes(const struct queued_job *queued_job);
bitmap *queued_job_open_nodes(const struct queued_job *queued_job);

/* A placement for each component, in pool, if the lookahead has room for it on some of the candidates; else NULL. */
const Placement **queued_job_place(const struct queued_job *queued_job, struct lookahead lookahead,
                                   const bitmap *candidates, arena *pool);

/* Whether it would fit on these nodes if they were idle. */
bool queued_job_could_use(const struct queued_job *queued_job, const bitmap *nodes);

/* Until when it holds out for as few switches as it has asked for; 0 if it has not. */
int64_t queued_job_patience(const struct queued_job *queued_job);

/* Whether it may keep the jobs behind it from delaying it. */
bool queued_job_may_book(const struct queued_job *queued_job);
