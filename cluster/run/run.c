#include "cluster/run/run.h"

#include <signal.h>

#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/record.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/run/node_use.h"
#include "cluster/run/prolog_epilog.h"
#include "cluster/run/result.h"
#include "cluster/run/segment.h"

enum {
    PROMPT_RETRIES = 3,
    LONGEST_PAUSE_EXPONENT = 7,
};

struct run *run_new(void)
{
    struct run *run = g_new0(struct run, 1);
    run_status__init(&run->status);
    run->pool = arena_new_tight();
    run->steps = g_ptr_array_new();
    return run;
}

void run_free(struct core *core, struct run *run)
{
    if (!run)
        return;
    EACH_ITEM (struct step, step, run->steps)
        step_free(core, step);
    g_ptr_array_unref(run->steps);
    arena_free(run->pool);
    g_free(run);
}

/* A step of one task on each of the component's first node_count nodes, with all that the job holds there. */
static StepView *whole_share_view(const struct job *job, size_t component, const char *name, size_t node_count,
                                  arena *pool)
{
    StepView *view = PB_NEW(pool, step_view);
    PB_SET(view, component, component);
    view->name = name;
    PB_SET(view, task_count, node_count);
    for (size_t i = 0; i < node_count; i++) {
        NodeShare *share = arena_copy(pool, job->components[component].placement->shares[i], sizeof *share);
        PB_SET(share, tasks, 1);
        PB_ADD(pool, share, ranks, i);
        PB_ADD(pool, view, shares, share);
    }
    return view;
}

static void start_own_steps(struct core *core, struct job *job)
{
    arena *pool = core->batch->pool;
    const ProtobufCBinaryData no_stream = {0};
    if (conf_wants_extern_step(core->conf)) {
        StepView **views = ARENA_NEW(pool, StepView *, job->component_count);
        for (size_t i = 0; i < job->component_count; i++)
            views[i] = whole_share_view(job, i, "extern", job->components[i].placement->n_shares, pool);
        step_start(core, job, SPECIAL_STEP__EXTERN, views, job->component_count, (struct payload){0}, no_stream);
    }
    if (job_is_batch(job)) {
        StepView *view = whole_share_view(job, 0, "batch", 1, pool);
        step_start(core, job, SPECIAL_STEP__BATCH, &view, 1, payload_share(&job->payload), no_stream);
    }
}

void run_take_nodes(struct core *core, struct job *job, const Placement *const *placements)
{
    job_apply(job, JOB_START, 0);
    struct run *run = job->run = run_new();
    for (size_t i = 0; i < job->component_count; i++) {
        Placement priced = *placements[i];
        struct tres_list billed = job_resources(core, &priced, core->batch->pool);
        TRES_STORE(&priced, resources, billed);
        Placement *placement = job->components[i].placement = pb_copy(run->pool, &priced);
        node_use_choose_ids(core, job->components[i].spec->message, placement, run->pool);
    }
    node_use_take(core, job);
    allocation_draw(core, job);
}

void run_launch(struct core *core, struct job *job)
{
    job->run->status.start_ms = core->now_ms;
    segments_open(core, job);
    bool must_wait = prolog_start(core, job);
    job_changed(core, job);
    if (!must_wait)
        start_own_steps(core, job);
}

/* It waits 2 to the power of its run's number in seconds. */
void run_put_off(struct core *core, struct job *job)
{
    JobSpec later = JOB_SPEC__INIT;
    PB_SET(&later, begin_time, core->now + (1 << MIN(job->status.run + 1, LONGEST_PAUSE_EXPONENT)));
    spec_amend(core, &job->components[0], &later);
}

static void begin_next_run(struct core *core, struct job *job)
{
    parts_tell_job(core, job, JOB_REQUEUING);
    job_reconsider(core, job);
    job_account(core, job, true);
    /* A fault that follows the job from node to node must not start it again as fast as it can fail. */
    if (job->status.state == JOB_STATE__NODE_FAIL && job->status.run >= PROMPT_RETRIES)
        run_put_off(core, job);
    job_apply(job, JOB_REQUEUE, 0);
    waits_clear(&job->waits);
    run_free(core, g_steal_pointer(&job->run));
    for (size_t i = 0; i < job->component_count; i++)
        job->components[i].placement = NULL;
    JobStatus *status = &job->status;
    status->run++;
    status->submit_time = core->now;
    status->eligible_time = status->end_time = 0;
    status->has_cancelled_by = false;
    parts_tell_job(core, job, JOB_REQUEUED);
}

static void finish(struct core *core, struct job *job)
{
    segments_close(core, job, job->status.end_time);
    node_use_release(core, job);
    allocation_release(core, job);
    job_apply(job, JOB_FINISH, job->run->status.outcome);
    jobs_count_end(core, job);
    parts_tell_job(core, job, JOB_RUN_ENDED);
    /* A guest's next run is for its origin to place. */
    if (job->run->status.requeue && !job->guest)
        begin_next_run(core, job);
}

/* Ends the steps, the extern one last, and finishes the run once there are none. */
static void wind_down(struct core *core, struct job *job)
{
    GPtrArray *steps = job->run->steps;
    struct step *last = step_find(job, SPECIAL_STEP__EXTERN);
    bool only_extern_is_left = steps->len == (last != NULL);
    if (only_extern_is_left && !job->status.end_time)
        job->status.end_time = core->now;
    EACH_ITEM (struct step, step, steps)
        if (step != last || only_extern_is_left)
            step_end(core, step, job->run->status.outcome);
    if (steps->len == 0 && !epilog_start(core, job))
        finish(core, job);
    job_changed(core, job);
}

void run_proceed(struct core *core, struct job *job)
{
    if (job_is_ending(job)) {
        wind_down(core, job);
        return;
    }
    job_changed(core, job);
    start_own_steps(core, job);
}

static void decide_outcome(struct job *job, JobState outcome, bool requeue)
{
    RunStatus *run = &job->run->status;
    if (job_allows(job, JOB_END, NULL)) {
        job_apply(job, JOB_END, 0);
        run->outcome = outcome;
        run->requeue = requeue;
    } else if (outcome == JOB_STATE__REQUEUED) {
        run->requeue = true;
    } else if (outcome == JOB_STATE__CANCELLED && run->requeue) {
        run->outcome = outcome;
        run->requeue = false;
    }
}

void run_end(struct core *core, struct job *job, JobState outcome)
{
    if (job_is_away(job)) {
        parts_tell_job(core, job, JOB_RECALLED);
        return;
    }
    if (job_is_pending(job)) {
        job_apply(job, JOB_WITHDRAW, outcome);
        jobs_count_end(core, job);
        job->status.end_time = core->now;
        parts_tell_job(core, job, JOB_RUN_ENDED);
        job_changed(core, job);
        return;
    }
    decide_outcome(job, outcome, false);
    wind_down(core, job);
}

void run_requeue(struct core *core, struct job *job, JobState outcome)
{
    if (job_is_finished(job)) {
        begin_next_run(core, job);
        job_changed(core, job);
        return;
    }
    decide_outcome(job, outcome, true);
    wind_down(core, job);
}

void run_signal(struct core *core, const struct job *job, uint32_t signal, enum signal_scope scope)
{
    run_signal_component(core, job, EVERY_COMPONENT, signal, scope);
}

void run_signal_component(struct core *core, const struct job *job, size_t component, uint32_t signal,
                          enum signal_scope scope)
{
    EACH_ITEM (const struct step, step, job->run->steps) {
        bool is_batch = step_id(step) == SPECIAL_STEP__BATCH;
        if (step_id(step) == SPECIAL_STEP__EXTERN || scope == (is_batch ? SIGNAL_STEPS : SIGNAL_BATCH_SHELL))
            continue;
        step_signal(core, step, component, signal,
                    scope == SIGNAL_EVERYTHING ? KILL__TARGET__EVERYTHING : KILL__TARGET__TASKS);
    }
}

void run_suspend(struct core *core, struct job *job)
{
    job_apply(job, JOB_SUSPEND, 0);
    job->run->status.suspend_time = core->now;
    segments_close(core, job, core->now);
    run_signal(core, job, SIGSTOP, SIGNAL_EVERYTHING);
    job_changed(core, job);
}

void run_resume(struct core *core, struct job *job)
{
    job_apply(job, JOB_RESUME, 0);
    job->run->status.suspend_time = core->now;
    segments_open(core, job);
    run_signal(core, job, SIGCONT, SIGNAL_EVERYTHING);
    job_changed(core, job);
}

static JobState outcome_of_script(const StepView *script)
{
    if (script->state == JOB_STATE__OUT_OF_MEMORY)
        return script->state;
    return script->exit_code || script->exit_signal ? JOB_STATE__FAILED : JOB_STATE__COMPLETED;
}

static void take_script_result(const struct core *core, struct job *job, const StepView *script)
{
    RunStatus *run = &job->run->status;
    job->status.end_time = script->end_time;
    /* A controller that was down can find a job's time up before it hears that the job ended in good time. A script
     * that was launched late and then killed is short of its limit too, but it has a signal to show. One that
     * ran out of its account's minutes has timed out without its own time being up. */
    bool time_is_up = run->elapsed + core->now - run->segment_start >= (int64_t)job_time_limit(job) * 60;
    bool ended_in_time = run->outcome == JOB_STATE__TIMEOUT && !script->exit_signal && time_is_up &&
                         job_elapsed(job, script->end_time) + 1 < (int64_t)job_time_limit(job) * 60;
    /* A job that leaves during its grace time has been preempted all the same. */
    if (run->has_grace_end)
        decide_outcome(job, JOB_STATE__PREEMPTED, run->requeue);
    if (job->status.state == JOB_STATE__COMPLETING && !ended_in_time)
        return;
    run->exit_code = script->exit_code;
    run->exit_signal = script->exit_signal;
    decide_outcome(job, outcome_of_script(script), false);
    run->outcome = outcome_of_script(script);
}

void run_step_ended(struct core *core, struct job *job, const struct step *step)
{
    RunStatus *run = &job->run->status;
    const StepRecord *record = step->record;
    if (step_id(step) == SPECIAL_STEP__BATCH)
        take_script_result(core, job, record->views[0]);
    else if (step_id(step) != SPECIAL_STEP__EXTERN)
        for (size_t i = 0; i < record->n_views; i++)
            result_keep_worst(&run->derived_exit_code, &run->derived_exit_signal, record->views[i]->exit_code,
                              record->views[i]->exit_signal);
    if (job->status.state == JOB_STATE__COMPLETING)
        wind_down(core, job);
}
