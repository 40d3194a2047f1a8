#include "cluster/run/outcome.h"

#include "cluster/run/fedd_link.h"
#include "cluster/run/result.h"

enum {
    ROUNDING_SECONDS = 1,
    SHORT_SECONDS = 10, /* of its limit: more than a slow launch explains */
    LATE_MS = 2000,     /* a result that takes longer has met an outage */
    REPORT_SECONDS = 5, /* for a command to be heard, once it can be */
    GIVE_UP_SECONDS = 10 * 60,
};

/* What has happened to any of a run's steps. These are stored. */
enum step_flag {
    STEP_WAS_LATE = 1,
    STEP_WAS_CUT_SHORT = 2, /* by the end of the job */
    STEP_RAN_OUT_OF_TIME = 4,
    STEP_LEFT_SAVE_DUE = 8,
};

void outcome_order(struct core *core, struct job *job, JobState outcome, bool requeue)
{
    RunStatus *run = &job->run->status;
    if (job_allows(job, JOB_END, NULL)) {
        job_apply(job, JOB_END, 0);
        PB_SET(run, ordered_at, job_elapsed(job, core->now));
        run->outcome = outcome;
        run->requeue = requeue;
    } else if (outcome == JOB_STATE__REQUEUED) {
        run->requeue = true;
    } else if (outcome == JOB_STATE__CANCELLED && run->requeue) {
        run->outcome = outcome;
        run->requeue = false;
    } else if (outcome == JOB_STATE__CANCELLED && run->outcome == JOB_STATE__FAILED) {
        PB_SET(run, cancelled_late, true);
    }
}

static void set_flag(RunStatus *run, enum step_flag flag)
{
    PB_SET(run, step_flags, run->step_flags | flag);
}

/* Whether the controller called time on a script that never had it: its launch was held up, or its node had failed. */
static bool was_denied_its_time(const struct step *step, const StepResult *result)
{
    const RunStatus *run = &step->job->run->status;
    const int64_t until = step_started_at(step->job, step->record) + (int64_t)result->elapsed_ms / 1000;
    const bool was_cut_short = result->lost || result->drain_reason || (result->interrupted && !result->out_of_time);
    return run->outcome == JOB_STATE__TIMEOUT && run->ordered_at >= run->cutoff && was_cut_short &&
           result->has_elapsed_ms && until + SHORT_SECONDS < run->cutoff;
}

/* A job whose results were not saved has not succeeded. */
static void note_save_error(struct job *job, const char *error)
{
    RunStatus *run = &job->run->status;
    run->launch_error = arena_strdup(job->run->pool, error);
    if (run->outcome != JOB_STATE__COMPLETED || !job_is_ending(job))
        return;
    run->outcome = JOB_STATE__FAILED;
    run->exit_code = EXIT_FAILURE;
}

void outcome_note_silence(const struct node_step *node_step)
{
    struct job *job = node_step->step->job;
    const char *node = node_step->share->node;
    if (job->run->status.step_flags & STEP_LEFT_SAVE_DUE && step_id(node_step->step) == SPECIAL_STEP__EXTERN &&
        g_str_equal(node, job->components[0].placement->shares[0]->node))
        note_save_error(job, arena_printf(job->run->pool, "%s was lost before savefile and cleanup were done", node));
}

void outcome_note_result(struct core *core, const struct step *step, const StepResult *result)
{
    struct job *job = step->job;
    RunStatus *run = &job->run->status;
    if (result->save_error)
        note_save_error(job, result->save_error);
    if (step_id(step) == SPECIAL_STEP__EXTERN)
        return;
    if (result->has_elapsed_ms && core->now_ms - step->record->start_ms > (int64_t)result->elapsed_ms + LATE_MS)
        set_flag(run, STEP_WAS_LATE);
    if (result->save_is_due)
        set_flag(run, STEP_LEFT_SAVE_DUE);
    if (result->out_of_time)
        set_flag(run, STEP_RAN_OUT_OF_TIME);
    if (step_id(step) != SPECIAL_STEP__BATCH)
        return;
    if (result->launch_error)
        run->launch_error = arena_strdup(job->run->pool, result->launch_error);
    if (was_denied_its_time(step, result)) {
        run->outcome = JOB_STATE__NODE_FAIL;
        run->requeue = job_may_requeue(core, job);
    }
}

static bool was_interrupted(const StepRecord *record)
{
    return PB_GET(record, interrupted, record->views[0]->exit_signal != 0);
}

/* Whether the run had ended by itself before it was cancelled or its time was called. A script may cancel its own job
 * and exit at once, so a close race goes to the cancel. */
static bool ended_before_order(const RunStatus *run, uint32_t ran)
{
    return (run->outcome == JOB_STATE__TIMEOUT && ran < run->ordered_at) ||
           (run->outcome == JOB_STATE__CANCELLED && ran + ROUNDING_SECONDS < run->ordered_at);
}

static void take_exit_status(struct job *job, uint32_t exit_code, uint32_t exit_signal)
{
    RunStatus *run = &job->run->status;
    run->exit_code = exit_code;
    run->exit_signal = exit_signal;
    run->outcome = exit_code || exit_signal ? JOB_STATE__FAILED : JOB_STATE__COMPLETED;
    job->status.has_cancelled_by = false;
}

static void note_script(struct core *core, struct job *job, const StepRecord *record)
{
    RunStatus *run = &job->run->status;
    const StepView *script = record->views[0];
    job->status.end_time = script->end_time;
    PB_SET(run, ran, step_started_at(job, record) + script->elapsed);
    /* A job that leaves during its grace time has been preempted all the same. */
    if (run->has_grace_end)
        outcome_order(core, job, JOB_STATE__PREEMPTED, run->requeue);
    if (job_is_ending(job) && (was_interrupted(record) || !ended_before_order(run, run->ran)))
        return;
    outcome_order(core, job, JOB_STATE__COMPLETED, false);
    take_exit_status(job, script->exit_code, script->exit_signal);
    if (script->state == JOB_STATE__OUT_OF_MEMORY)
        run->outcome = script->state;
}

static void note_srun_step(struct job *job, const StepRecord *record)
{
    RunStatus *run = &job->run->status;
    const uint32_t started_at = step_started_at(job, record);
    for (size_t i = 0; i < record->n_views; i++) {
        const StepView *view = record->views[i];
        result_keep_worst(&run->derived_exit_code, &run->derived_exit_signal, view->exit_code, view->exit_signal);
        PB_SET(run, last_step_until, MAX(run->last_step_until, started_at + view->elapsed));
    }
    PB_SET(run, first_step_at, MIN(PB_GET(run, first_step_at, started_at), started_at));
    if (job_is_ending(job) && was_interrupted(record))
        set_flag(run, STEP_WAS_CUT_SHORT);
}

void outcome_note_step(struct core *core, const struct step *step)
{
    if (step_id(step) == SPECIAL_STEP__BATCH)
        note_script(core, step->job, step->record);
    else if (step_id(step) != SPECIAL_STEP__EXTERN)
        note_srun_step(step->job, step->record);
}

void outcome_note_report(struct job *job, uint64_t held_ms, const JobFinish *finish)
{
    RunStatus *run = &job->run->status;
    if (!job->status.attended || run->report || run->has_ran)
        return;
    run->report = PB_NEW(job->run->pool, command_report);
    run->report->held_ms = MIN(held_ms, INT32_MAX * UINT64_C(1000));
    if (finish) {
        PB_SET(run->report, exit_code, finish->exit_code);
        PB_SET(run->report, exit_signal, finish->exit_signal);
    }
}

bool outcome_awaits_report(const struct core *core, const struct job *job)
{
    const RunStatus *run = &job->run->status;
    if (!job->status.attended || !run->start_ms || run->report || run->has_ran || !fedd_link_has_failed(core, job))
        return false;
    const int64_t open_since = fedd_link_open_since(core, job);
    return core->now <
           (open_since == INT64_MAX ? fedd_link_heard_at(core, job) + GIVE_UP_SECONDS : open_since + REPORT_SECONDS);
}

/* When the run's time was up, which a limit that is lowered cannot put in the past. */
static int64_t time_up_at(const RunStatus *run)
{
    return run->has_cutoff ? MAX(run->cutoff, run->cutoff_set_at) : UINT32_MAX;
}

int64_t outcome_longest(const struct core *core, const RunStatus *run)
{
    return time_up_at(run) + core->conf->kill_wait;
}

/* A suspension that began after the command had finished takes nothing off. */
static int64_t seconds_held(const struct core *core, const struct job *job)
{
    const RunStatus *run = &job->run->status;
    const int64_t until = MIN(core->now, (run->start_ms + (int64_t)run->report->held_ms) / 1000);
    const int64_t suspended = job_suspended(job, run->segment_start ? core->now : MAX(until, run->suspend_time));
    return MAX(0, until - job_start_time(job) - suspended);
}

/* A command is the user's, so its word counts for no more than a message may be delayed, unless there has been an
 * outage; and never against what the nodes have measured. */
static uint32_t seconds_without_script(const struct core *core, const struct job *job)
{
    const RunStatus *run = &job->run->status;
    const int64_t ordered_at = PB_GET(run, ordered_at, job_elapsed(job, core->now));
    int64_t held = MIN(ordered_at, time_up_at(run));
    int64_t stepped = run->last_step_until;
    if (run->report && (run->step_flags & STEP_WAS_LATE || fedd_link_has_failed(core, job))) {
        held = MIN(held, seconds_held(core, job));
        stepped -= run->first_step_at;
    } else if (run->report) {
        held = MIN(held, MAX(seconds_held(core, job), ordered_at - core->conf->message_timeout));
    }
    return MAX(held, stepped);
}

static void conclude_without_script(const struct core *core, struct job *job)
{
    RunStatus *run = &job->run->status;
    const CommandReport *report = run->report;
    PB_SET(run, ran, seconds_without_script(core, job));
    if (report && seconds_held(core, job) > time_up_at(run))
        set_flag(run, STEP_RAN_OUT_OF_TIME);
    else if (report && report->has_exit_code && !(run->step_flags & STEP_WAS_CUT_SHORT) &&
             ended_before_order(run, MAX(run->ran, seconds_held(core, job))))
        take_exit_status(job, report->exit_code, report->exit_signal);
    const int64_t end_time = job_start_time(job) + job_suspended(job, core->now) + MAX(run->ran, run->last_step_until);
    job->status.end_time = MIN(core->now, end_time);
}

void outcome_conclude(struct core *core, struct job *job)
{
    RunStatus *run = &job->run->status;
    if (!job_is_batch(job) && run->start_ms && !run->has_ran)
        conclude_without_script(core, job);
    if (!job->status.end_time)
        job->status.end_time = core->now;
    if (!run->has_ran)
        PB_SET(run, ran, job_elapsed(job, core->now));
    /* A node that was lost cannot say when. It would not have let the job run longer than this. */
    if (run->outcome == JOB_STATE__NODE_FAIL)
        run->ran = MIN(run->ran, outcome_longest(core, run));
    bool ended_by_itself = run->outcome == JOB_STATE__COMPLETED || run->outcome == JOB_STATE__FAILED;
    if (ended_by_itself && run->step_flags & STEP_RAN_OUT_OF_TIME)
        run->outcome = JOB_STATE__TIMEOUT;
}
