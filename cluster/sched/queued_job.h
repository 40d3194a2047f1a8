/* A waiting job, in one of its partitions, as it looks for room on the timeline. */
#pragma once

#include "cluster/node/timeline.h"
#include "cluster/sched/queue.h"
#include "cluster/select/place.h"
#include "proto/policy.pb-c.h"

struct seeker {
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

struct seeker seeker_of(struct core *core, const struct job *job, struct rank rank, bool plans);

/* Whether its shape and its time are all that decide where it fits. */
bool seeker_is_plain(const struct seeker *seeker);

/* The longest that it could run, if it started now. */
uint32_t seeker_most_minutes(const struct seeker *seeker);

/* These borrow the seeker and the outlook. The search has no candidates yet. */
struct outlook seeker_outlook(const struct seeker *seeker, int64_t start);
struct search seeker_search(const struct seeker *seeker, const struct outlook *outlook, size_t component);

/* The caller frees these sets: all the nodes that it could use, and those of them that may have room for it now. */
bitmap *seeker_wanted_nodes(const struct seeker *seeker);
bitmap *seeker_open_nodes(const struct seeker *seeker);

/* A placement for each component, in pool, if the outlook has room for it on some of the candidates; else NULL. */
const Placement **seeker_place(const struct seeker *seeker, struct outlook outlook, const bitmap *candidates,
                               arena *pool);

/* Whether it would fit on these nodes if they were idle. */
bool seeker_could_use(const struct seeker *seeker, const bitmap *nodes);

/* Until when it holds out for as few switches as it has asked for; 0 if it has not. */
int64_t seeker_patience(const struct seeker *seeker);

/* Whether it may keep the jobs behind it from delaying it. */
bool seeker_may_book(const struct seeker *seeker);
