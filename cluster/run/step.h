/* The life of a step, from its launch on each of its nodes to the last of their results. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/node/machine.h"
#include "proto/node.pb-c.h"

/* What a step has on one node. */
struct node_step {
    struct step *step;
    struct node *node; /* NULL if slurm.conf has lost it */
    const NodeShare *share;
    size_t view;            /* index in the record's views */
    int64_t sent_ms;        /* when the node was last told what to do with it */
    uint64_t terms_version; /* of those that the node last said it had */
};

struct step {
    struct job *job;
    StepRecord *record; /* in pool */
    arena *pool;
    struct payload payload;
    struct node_step *node_steps; /* in the order of record->done */
    size_t node_count;
    size_t nodes_left;
};

/* Starts a step in a running job. There is one view for each component that it spans, with component, name, spec,
 * task_count and shares (each with node, cpus, memory, tasks, ranks, cpu_ids and gres) filled in; they are copied, and
 * the rest is filled in here. id is a SpecialStep, or job->run->status.next_step++. Takes payload. */
struct step *step_start(struct core *core, struct job *job, uint32_t id, StepView *const *views, size_t view_count,
                        struct payload payload, ProtobufCBinaryData stream);

/* Gives a step of one task on each node one more, in a component that it spans. The step is made anew. */
void step_extend(struct core *core, struct step *step, size_t component, const NodeShare *share);

static inline uint32_t step_id(const struct step *step)
{
    return step->record->views[0]->id;
}

/* NULL unless it has started and not ended. */
struct step *step_find(const struct job *job, uint32_t id);

/* Tells its nodes to end it. It is over when they have all answered. */
void step_end(struct core *core, struct step *step, JobState as);

/* Tells its nodes how long it may run and whether it is suspended, if either has changed. */
void step_review_terms(struct core *core, struct step *step);

#define EVERY_COMPONENT SIZE_MAX
void step_signal(struct core *core, const struct step *step, size_t component, uint32_t signal, Kill__Target target);

/* Tells one node to end its node step, while the others go on. */
void node_step_dismiss(struct core *core, struct node_step *node_step);
bool node_step_is_dismissed(const struct node_step *node_step);

/* Accounts for what the step did in a component that is over. */
void step_conclude_component(struct core *core, struct step *step, size_t component);

/* Takes in the result of one node step. After the last, the step is accounted and freed. */
void step_take_result(struct core *core, struct node_step *node_step, const StepResult *result);

/* Says again what the node may have missed: the launch, unless it holds the node step; its terms; the order to end. */
void step_repeat(struct core *core, struct node_step *node_step, bool held);

StepKey node_step_key(const struct node_step *node_step);
bool node_step_is_done(const struct node_step *node_step);
struct step *step_restore(struct core *core, struct job *job, const StepRecord *record);
void step_free(struct core *core, struct step *step);

/* Seconds that its job had run when it started. */
uint32_t step_started_at(const struct job *job, const StepRecord *record);

/* Seconds that it had run by then, its job's suspensions apart. */
uint32_t step_elapsed(const struct step *step, int64_t time);
