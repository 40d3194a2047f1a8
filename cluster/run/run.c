#include "cluster/run/run.h"

#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/record.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/run/lost_run.h"
#include "cluster/run/node_use.h"
#include "cluster/run/outcome.h"
#include "cluster/run/prolog_epilog.h"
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

bool run_requeues_for_exit(const struct core *core, struct job *job, uint32_t code, uint32_t signal)
{
    const struct conf *conf = core->conf;
    if (signal || code >= G_N_ELEMENTS(conf->requeue_exit.has) || !job_is_batch(job) ||
        !PB_GET(job_spec(job), requeue, true))
        return false;
    if (conf->requeue_exit.has[code])
        return true;
    if (conf->requeue_exit_hold.has[code] && !job_is_held_by_overseer(job))
        job->status.hold = JOB_STATUS__HOLD__BY_EXIT_CODE;
    return conf->requeue_exit_hold.has[code];
}

/* A fault that follows the job from node to node, or its own, must not start it again as fast as it can fail. */
static bool keeps_failing(const struct job *job)
{
    const JobView *remote = job_remote_view(job, 0);
    uint32_t code = job->run ? job->run->status.exit_code : remote ? remote->exit_code : 0;
    bool by_exit_code = job->status.state == JOB_STATE__REQUEUED && code && !job->status.hold;
    return job->status.run >= PROMPT_RETRIES && (job->status.state == JOB_STATE__NODE_FAIL || by_exit_code);
}

static void begin_next_run(struct core *core, struct job *job)
{
    parts_tell_job(core, job, JOB_REQUEUING);
    job_reconsider(core, job);
    job_account(core, job, true);
    lost_run_keep_job(core, job);
    if (keeps_failing(job))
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

/* Not if the code is ours, because the script could not start or its results could not be saved. */
static void requeue_for_exit(const struct core *core, struct job *job)
{
    RunStatus *run = &job->run->status;
    if (run->outcome != JOB_STATE__FAILED || run->launch_error || run->cancelled_late ||
        !run_requeues_for_exit(core, job, run->exit_code, run->exit_signal))
        return;
    run->outcome = JOB_STATE__REQUEUED;
    run->requeue = true;
}

static void finish(struct core *core, struct job *job)
{
    segments_settle(core, job, job->run->status.ran);
    lost_run_open(core, job);
    node_use_release(core, job);
    allocation_release(core, job);
    requeue_for_exit(core, job);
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
    bool is_over = steps->len == (last != NULL) && !outcome_awaits_report(core, job);
    if (is_over)
        outcome_conclude(core, job);
    EACH_ITEM (struct step, step, steps)
        if (step != last || is_over)
            step_end(core, step, job->run->status.outcome);
    if (is_over && !last && !epilog_start(core, job))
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
    outcome_order(core, job, outcome, false);
    wind_down(core, job);
}

void run_requeue(struct core *core, struct job *job, JobState outcome)
{
    if (job_is_finished(job)) {
        begin_next_run(core, job);
        job_changed(core, job);
        return;
    }
    outcome_order(core, job, outcome, true);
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
    job_changed(core, job);
}

void run_resume(struct core *core, struct job *job)
{
    job_apply(job, JOB_RESUME, 0);
    job->run->status.suspend_time = core->now;
    segments_open(core, job);
    job_changed(core, job);
}

void run_step_ended(struct core *core, struct job *job, const struct step *step)
{
    outcome_note_step(core, step);
    if (job->status.state == JOB_STATE__COMPLETING)
        wind_down(core, job);
}
