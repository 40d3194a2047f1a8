/* The cluster's reservations, and what they mean for a job that looks for nodes. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "proto/reservation.pb-c.h"

#define RESERVATION_MAX_NAMES 1000

enum reservation_flag {
    RESERVATION_MAINT = 1 << 0,
    RESERVATION_OVERLAP = 1 << 1,
    RESERVATION_IGNORE_JOBS = 1 << 2,
    RESERVATION_HOURLY = 1 << 3,
    RESERVATION_DAILY = 1 << 4,
    RESERVATION_WEEKLY = 1 << 5,
    RESERVATION_SPEC_NODES = 1 << 6, /* its nodes were named */
    RESERVATION_ALL_NODES = 1 << 7,
};

struct reservation {
    Reservation *record; /* in pool */
    unsigned flags;
    int64_t period; /* seconds between its starts, by the local clock; 0 if it does not recur */
    bitmap *nodes;
    arena *pool;
    const struct core *core;
};

struct span {
    int64_t start;
    int64_t end;
};

struct calendar {
    GPtrArray *reservations; /* in order of creation */
    int64_t next_review;
};

/* NULL if there is none of that name, or the name is NULL. */
struct reservation *calendar_find(const struct core *core, const char *name);

/* Its first occurrence that ends after that time, or else its only one. One that recurs daily or weekly keeps its time
 * of day in the controller's zone, when daylight saving begins or ends. */
struct span reservation_occurrence(const struct reservation *reservation, int64_t time);

/* Whether it holds its nodes at any time from start until before end. */
bool reservation_meets(const struct reservation *reservation, int64_t start, int64_t end);

/* The flags of the reservations that hold the node now, together; and whether there are any. */
bool calendar_holds_node(const struct core *core, size_t node, unsigned *flags);

/* Takes out of nodes those that the job may not use from start until end. If that is because of others' reservations,
 * gives the pending reason that says so; else NULL. */
const char *calendar_restrict(const struct core *core, const struct job *job, int64_t start, int64_t end,
                              bitmap *nodes);

/* When a job that starts at that time must end with its reservation; INT64_MAX if it has none. */
int64_t calendar_end_of_use(const struct core *core, const struct job *job, int64_t start);

/* The same for a job that has started. */
int64_t calendar_closing_time(const struct core *core, const struct job *job);

/* The first start or end of a reservation that is later than this; INT64_MAX if there is none. */
int64_t calendar_next_change(const struct core *core, int64_t after);
