/* What a JobSpec asks of the machine, parsed and checked. Specs that ask for the same share one shape. */
#pragma once

#include "cluster/node/machine.h"

struct gres_need {
    const char *name;
    const char *type; /* NULL for any */
    uint64_t per_node;
    uint64_t per_task;
    uint64_t per_job;
};

/* At least count of the chosen nodes must be among these. */
struct quota {
    bitmap *nodes;
    uint32_t count;
};

struct shape {
    size_t number;         /* never reused, unlike its address, and so a key that may outlive it */
    const JobSpec *spec;   /* only the fields that bear on resources */
    GPtrArray *partitions; /* those where it could ever run, best tier first */
    GPtrArray *choices;    /* of bitmaps of suitable nodes: all of the job's nodes come from one */
    bitmap *suitable;      /* all the choices together */
    bitmap *required;      /* or NULL */
    GArray *quotas;
    GArray *gres;    /* of struct gres_need */
    Tres **licenses; /* by their own names, without "license/" */
    size_t n_licenses;
    uint32_t min_nodes;
    uint32_t max_nodes;
    uint32_t tasks;          /* 0: as many as follow from the nodes that it gets */
    uint32_t tasks_per_node; /* 0: any number */
    uint32_t cpus_per_task;

    /* What it would get of an empty machine, in its first partition, without billing. Limits judge a pending
     * job by this. */
    const Placement *least;

    arena *pool;
    GBytes *key;
    unsigned users;
};

/* NULL, with err set, if the request is malformed or no partition that it names could ever run it. */
const struct shape *shape_acquire(struct core *core, const JobSpec *spec, GError **err);
void shape_release(struct core *core, const struct shape *shape);
