/* What a StepSpec asks of one component of its job, parsed and checked. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/select/shape.h"
#include "common/job/distribution.h"
#include "proto/step.pb-c.h"

/* The most tasks that an overcommitted step runs on a node that has fewer CPUs than this. */
#define MAX_OVERCOMMITTED_TASKS 512

struct demand {
    const StepSpec *spec;
    const Placement *placement;
    struct distribution distribution;

    /* These two go by index among the placement's nodes. */
    uint32_t *mentions; /* how often --nodelist names the node */
    bool *excluded;
    size_t *listed; /* the indexes of the nodes that it names, in its order, with repeats */
    size_t listed_count;
    uint32_t required_count; /* 0 if the step only chooses among them */

    uint32_t min_nodes;
    uint32_t wanted_nodes;   /* it takes this many if they are free, */
    uint32_t max_nodes;      /* and up to this many if its tasks need them */
    uint32_t tasks;          /* 0: as many as follow from the nodes that it gets */
    uint32_t tasks_per_node; /* 0: any number */
    uint32_t cpus_per_task;
    bool overcommit;
    bool follows_job; /* the job's own layout of tasks is the guide */

    struct gres_need *gres; /* typed needs first */
    size_t gres_count;
    const struct gres_need *spread; /* the one that is counted over the whole step, or NULL */
};

/* What it points to is in pool, or borrowed from the spec and the job. */
bool demand_read(struct demand *demand, const struct conf *conf, const StepSpec *spec, const JobSpec *job,
                 const Placement *placement, arena *pool, GError **err);

/* A step that names no generic resources may use all the job's, and claims none. */
bool demand_names_gres(const StepSpec *spec);
