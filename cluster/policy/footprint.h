/* What a component holds while it runs, or would hold. It is a copy, so that exactly what was counted can be taken
 * back after the job has changed. */
#pragma once

#include "cluster/job/job.h"

struct amount {
    const char *resource; /* interned */
    double count;
};

struct footprint {
    GArray *amounts;  /* of struct amount: its resources, billing, and 1 of wall */
    GPtrArray *nodes; /* their names, interned; NULL if none have been chosen */
    double usage_factor;
    double seconds_left; /* until its time is up, as of since */
    int64_t since;
    bool paused;
};

/* For a job that has started, or that is about to with this placement. */
struct footprint *footprint_new(const struct core *core, const struct job *job, size_t component,
                                const Placement *placement);
void footprint_free(struct footprint *footprint);

/* How much of a resource, or of billing or wall, a placement has. */
double placement_amount(const struct core *core, const Placement *placement, const char *partition,
                        const char *resource);

/* The most that it has on any one node. */
double placement_amount_per_node(const struct core *core, const Placement *placement, const char *partition,
                                 const char *resource);

/* The job's time limit, with RECKONED_LIMIT_MINUTES for none. */
double reckoned_minutes(const struct job *job);

/* Whether its nodes are really chosen, unlike those of the least that the spec could do with. */
bool placement_is_placed(const struct spec *spec, const Placement *placement);
