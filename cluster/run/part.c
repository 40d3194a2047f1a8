/* Runs as a part of the controller: how they are stored and restored, and what they do as time passes. */
#include "cluster/base/part.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/run/node_use.h"
#include "cluster/run/outcome.h"
#include "cluster/run/run.h"
#include "cluster/run/segment.h"
#include "cluster/run/step.h"
#include "cluster/run/time_limit.h"

/* Moves a finished run into as little memory as it needs. Nothing else may be pointing into it. */
static void compact(struct job *job)
{
    struct run *run = job->run;
    g_autoptr(arena) old G_GNUC_UNUSED = run->pool;
    size_t size = 0;
    for (size_t i = 0; i < job->component_count; i++) {
        job->components[i].placement->has_segment = false;
        size += pb_copy_size(job->components[i].placement);
    }
    run->status.report = NULL;
    run->status.lost = NULL;
    run->pool = arena_new_fitted(size);
    for (size_t i = 0; i < job->component_count; i++)
        job->components[i].placement = pb_copy(run->pool, job->components[i].placement);
    if (run->status.launch_error || run->status.n_losses)
        pb_overlay(&run->status, pb_copy(run->pool, &run->status));
}

static void save(struct core *core, struct job *job, JobRecord *record)
{
    if (!job->run)
        return;
    if (job_is_finished(job))
        compact(job);
    record->run = &job->run->status;
    for (size_t i = 0; i < job->component_count; i++)
        record->components[i]->placement = job->components[i].placement;
    EACH_ITEM (struct step, step, job->run->steps)
        PB_ADD(core->batch->pool, record, steps, step->record);
}

static bool restore(struct core *core, struct job *job, const JobRecord *record, GError **err G_GNUC_UNUSED)
{
    if (!record->run)
        return true;
    job->run = run_new();
    pb_overlay(&job->run->status, pb_copy(job->run->pool, record->run));
    for (size_t i = 0; i < job->component_count; i++)
        job->components[i].placement = pb_copy(job->run->pool, record->components[i]->placement);
    if (job_is_active(job))
        node_use_take(core, job);
    allocation_recount(core, job);
    for (size_t i = 0; i < record->n_steps; i++)
        step_restore(core, job, record->steps[i]);
    return true;
}

static void note_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_FREED)
        run_free(core, g_steal_pointer(&job->run));
}

/* The store and dbd must have the times that were moved. */
static void start(struct core *core)
{
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at && core->clock_step_ms;
         at = g_tree_node_next(at)) {
        struct job *job = g_tree_node_value(at);
        if (job_is_active(job))
            segments_repeat(core, job);
        if (!job_is_finished(job))
            job_changed(core, job);
    }
}

static void tick(struct core *core)
{
    time_limit_tick(core);
    segments_tick(core);
}

/* A job that may be waiting for word from its command looks again each second. */
static int64_t track(struct core *core, struct job *job)
{
    if (job->status.state == JOB_STATE__COMPLETING && job->run && job->status.attended && !job->run->status.has_ran)
        return core->now + 1;
    return time_limit_track(core, job);
}

static bool wake(struct core *core, struct job *job)
{
    if (job->status.state != JOB_STATE__COMPLETING || !job->run)
        return time_limit_wake(core, job);
    if (outcome_awaits_report(core, job) || job->run->steps->len > (step_find(job, SPECIAL_STEP__EXTERN) != NULL))
        return false;
    run_proceed(core, job);
    return true;
}

const struct part run_part = {
    .start = start,
    .tick = tick,
    .track = track,
    .wake = wake,
    .job_event = note_event,
    .save_job = save,
    .restore_job = restore,
};
