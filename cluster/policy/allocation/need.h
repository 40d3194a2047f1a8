/* What one component of a job needs of its allocations. Private to this folder. */
#pragma once

#include "cluster/policy/allocation/slices.h"

struct need {
    double rate;         /* in billing units, with the usage factor */
    int64_t seconds;     /* ALLOCATION_UNBOUNDED without a time limit */
    GPtrArray *covering; /* the allocations that would pay, open or not */
};

void need_clear(struct need *need);
typedef struct need allocation_need;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(allocation_need, need_clear)

/* For the worst case of a whole run with those resources, in those partitions: the first component's, and its own. */
struct need need_to_start(const struct core *core, const struct job *job, size_t component, const char *leading,
                          const char *partition, const Placement *placement);

/* For the rest of a run that has started, from the start of its open segment. */
struct need need_to_finish(const struct core *core, const struct job *job, size_t component);

/* What more it would need from now on, if it held those resources in place of its own. */
struct need need_to_grow(const struct core *core, const struct job *job, size_t component, struct tres_list resources);

/* Whether any allocation is to pay. What costs nothing needs none. */
bool need_has_allocation(const struct need *need);

/* The rate at which a component that has started is charged. */
double need_rate(const Segment *segment);

enum draw_from {
    DRAW_IDLE,     /* what is here */
    DRAW_IN_REACH, /* and what could be had by asking, which overdraws the slice for the moment */
};

/* Reserves whole seconds from each open allocation in turn, and adds to the draws, which are in pool. Returns the
 * seconds that it could not cover. */
int64_t need_draw(struct core *core, const struct need *need, enum draw_from from, Placement *drawer, arena *pool);

/* Gives them all back. */
void need_undo(struct core *core, const Placement *drawer);
