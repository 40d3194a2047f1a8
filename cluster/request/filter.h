/* Finds the jobs that a JobFilter means. */
#pragma once

#include "cluster/job/job.h"
#include "common/base/bitmap.h"

/* Components are matched one by one. */
struct match {
    struct job *job;
    size_t component;
    const JobRef *ref;   /* the one that named it, if the filter names jobs */
    const bitmap *tasks; /* if the job is an array's waiting tasks and only some are named: those */
};

typedef struct selection selection;

/* Visits the matches among the jobs whose serial is above after, in order of serial. A reference names only jobs that
 * the caller may see; a filter without references matches the others too. */
selection *selection_new(const struct core *core, const Caller *caller, const JobFilter *filter, uint64_t after,
                         GError **err);
void selection_free(selection *found);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(selection, selection_free)

/* NULL at the end. The match is valid until the next call. No job may be added or purged meanwhile. */
const struct match *selection_next(selection *found);

/* The filter's references that name no job at all, whatever its other lists say. */
const GPtrArray *selection_unknown(const selection *found);
