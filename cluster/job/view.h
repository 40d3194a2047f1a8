/* A component of a job as commands, nodes and dbd see it. */
#pragma once

#include "cluster/job/job.h"
#include "common/policy/tres.h"

/* The details that take some work, and that a listing can do without. */
enum view_detail {
    VIEW_DEPENDENCY = 1 << 0,
    VIEW_RESOURCES = 1 << 1,
    VIEW_SHARES = 1 << 2,
    VIEW_CLUSTERS = 1 << 3,
    VIEW_EXPECTATION = 1 << 4,
    VIEW_ALL = (1 << 5) - 1,
    VIEW_QUOTE = 1 << 5,       /* only when it is asked for by name */
    VIEW_WAITS = 1 << 6,       /* no listing has this */
    VIEW_NO_CAPTIONS = 1 << 7, /* the spec is the shared message, and not a whole copy */
    VIEW_LOGIN = 1 << 8,       /* for nodes and scripts: the user is the login that it runs as, and not its owner */
};

/* In pool. It borrows from the job, so it must be packed before the job next changes. */
JobView *job_view(const struct core *core, const struct job *job, size_t component, unsigned details, arena *pool);

/* NULL for a job that is not in an array. */
ArrayView *job_array_view(const struct job *job, arena *pool);

/* The resources of a placement, with their billing weight. */
struct tres_list job_resources(const struct core *core, const Placement *placement, arena *pool);
