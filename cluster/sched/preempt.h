/* Which jobs a waiting job may preempt, and preempting them. */
#pragma once

#include "cluster/sched/queued_job.h"

/* Whether the job may be able to preempt anybody at all. */
bool preempt_is_open_to(const struct queued_job *queued_job);

/* What the job would have to reckon with, of an occupancy, if it preempted all that it may. */
enum regard preempt_regard(const struct queued_job *queued_job, const struct occupancy *occupancy);

/* Orders nodes by the harm that taking them does: none, if the search has room there as it is. */
uint64_t preempt_cost(const struct queued_job *queued_job, const struct search *search, const struct node *node);

/* Preempts as few jobs as it takes to free the placements. Whether they are free now; if not, the victims are on
 * their way out. */
bool preempt_make_room(const struct queued_job *queued_job, const Placement *const *placements);

/* Ends or requeues the job if its grace has run out. Whether it did. */
bool preempt_end_grace(struct core *core, struct job *job);
