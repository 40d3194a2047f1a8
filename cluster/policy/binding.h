/* All that the policy means for the jobs of one user, account, QOS and partition. It is worked out once and shared,
 * so judging a job is a walk along the few limits that are in force for it. */
#pragma once

#include "cluster/node/machine.h"
#include "cluster/policy/limit.h"

struct binding {
    struct policy_names names;    /* its own; the partition may be a list */
    const struct tree_node *node; /* NULL without an association; of a list, the first partition's */
    const Qos *qos;               /* NULL if there is none of that name */
    const char *fault;            /* why these jobs may not run at all, as a pending reason, or NULL */
    GArray *checks;               /* of struct check */
    GPtrArray *meters;            /* where these jobs are counted, each once */
    int jobs;                     /* the components whose tallies point to it */
};

struct policy_index;

GHashTable *bindings_new(void);

/* Once they have piled up, as made-up names would have them do. Their meters go too. */
void bindings_drop_unused(struct policy_index *policy_index);

/* With sign 1 or -1. */
void binding_count_job(const struct binding *binding, int sign);

/* It lasts until the next tick or, while it counts a job, as long as the current index. */
const struct binding *binding_of(const struct core *core, const char *user, const JobSpec *spec, const char *partition);

/* The partition's own QOS, unless it has none or that is the job's. partition may be NULL. */
const Qos *binding_partition_qos(const struct core *core, const struct partition *partition, const Qos *job_qos);

/* The first limit of that stage that stops the demand, or NULL. */
const struct check *binding_first_breach(const struct binding *binding, enum limit_stage stage,
                                         const struct demand *demand);

/* EACH_CHECK (check, binding) */
#define EACH_CHECK(name, binding) \
    for (const struct check *name = (const struct check *)(binding)->checks->data; \
         (name) && (name) < (const struct check *)(binding)->checks->data + (binding)->checks->len; (name)++)
