/* The jobs that wait only for resources or limits, in order of rank.
 *
 * Jobs of one user that ask for the same stand in one lane. What stops the head of a lane stops all behind it, so a
 * walk sees only heads, and its cost does not grow with the number of like jobs. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "cluster/node/timeline.h"

/* All that decides whether a job can start, apart from its rank. */
struct lane_key {
    const struct partition *partition;
    const struct shape *shape;
    const char *user; /* interned */
    GBytes *terms;    /* from spec_queue_terms */
    uint64_t apart;   /* its serial if it is like no other, or its array's id; else 0 */
};

struct lane {
    struct lane_key key;
    GTree *entries;
    const char *reason; /* what was last found to stop its head; NULL for a lack of room */
    struct waits waits; /* counted for the jobs whose first entry is here */
    uint64_t led_pass;  /* the last pass in which no job ahead of its head wanted the same nodes */
    uint64_t
        judged_at; /* machine->usable_changes, when it was last asked whether the usable nodes could run its jobs */
    bool is_hopeless;
    uint64_t refreshed; /* the number of the last refresh of priorities to reach it */
    uint64_t booked_round;
    int64_t booked_start; /* of the last of its jobs that that round has booked; the next can start no earlier */
};

/* A job has one for each partition that it could run in. */
struct entry {
    struct rank rank;
    struct job *job;
    struct lane *lane;
    struct entry *sibling;
};

struct queue *queue_new(const struct machine *machine);
void queue_free(struct queue *queue);

struct rank queue_rank(const struct job *job, const struct partition *partition, uint32_t priority);
struct lane_key lane_key_of(const struct job *job, const struct partition *partition);
bool lane_key_equal(const struct lane_key *one, const struct lane_key *other);

/* The queue owns the entry until it is removed. */
struct entry *queue_add(struct queue *queue, struct job *job, const struct partition *partition, uint32_t priority);
void queue_remove(struct queue *queue, struct entry *entry);

/* Has change set the priority of each of the lane's entries, and puts them in their new order. */
void queue_rerank(struct queue *queue, struct lane *lane, void (*change)(struct entry *entry, void *context),
                  void *context);

/* The set of them. */
GHashTable *queue_lanes(const struct queue *queue);

/* The highest of a job's, from its first entry. */
uint32_t entries_priority(const struct entry *entry);

static inline const struct partition *entry_partition(const struct entry *entry)
{
    return entry->lane->key.partition;
}

struct entry *lane_head(const struct lane *lane);
void lane_set_reason(struct lane *lane, const char *reason, int64_t now);
bool entry_is_head(const struct entry *entry);

/* A walk along the heads of all lanes. It remembers only ranks, so the queue may change between its steps. */
struct walk {
    const struct core *core;
    struct rank position;
    bool stays;         /* the next step may give the entry at that position again */
    bitmap *partitions; /* those that it has not left */
    GTree *followers;   /* ranks of entries that it is to visit although they are not heads */
};

struct walk walk_begin(const struct core *core);
void walk_end(struct walk *walk);

/* NULL if no entry is left that ranks ahead of until, which may be NULL. */
struct entry *walk_next(struct walk *walk, const struct rank *until);

/* Makes the walk visit the next in the entry's lane too. */
void walk_follow(struct walk *walk, const struct entry *entry);
void walk_leave(struct walk *walk, const struct partition *partition);

/* Negative if left goes first. A GCompareFunc, for these and for structs that begin with one. */
int rank_compare(const void *left, const void *right);
