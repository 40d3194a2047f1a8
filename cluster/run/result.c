#include "cluster/run/result.h"

#include "common/job/usage.h"

void result_keep_worst(uint32_t *code, uint32_t *signal, uint32_t other_code, uint32_t other_signal)
{
    if (other_signal > *signal || (other_signal == *signal && other_code > *code)) {
        *code = other_code;
        *signal = other_signal;
    }
}

void result_merge(struct step *step, size_t view_index, const StepResult *result, int64_t now_ms)
{
    StepRecord *record = step->record;
    StepView *view = record->views[view_index];
    view->has_exit_code = view->has_exit_signal = true;
    result_keep_worst(&view->exit_code, &view->exit_signal, result->exit_code, result->exit_signal);
    if (result->launch_error || (result->lost && view->id < SPECIAL_STEP__BATCH))
        result_keep_worst(&view->exit_code, &view->exit_signal, 1, 0);
    if (result->usage)
        usage_merge(view, result->usage, step->pool);
    if (result->out_of_memory)
        PB_SET(record, out_of_memory, true);
    if (result->timed_out)
        PB_SET(record, timed_out, true);
    if (result->has_interrupted || result->lost)
        PB_SET(record, interrupted, record->interrupted || result->interrupted || result->lost);

    /* The node says how long it ran, so it does not matter how long the news took. */
    uint64_t most_ms = now_ms - record->start_ms;
    int64_t end_ms = record->start_ms + (int64_t)MIN(PB_GET(result, elapsed_ms, most_ms), most_ms);
    PB_SET(record, end_ms, MAX(record->end_ms, end_ms));
    const uint64_t reckoned_ms = MAX(0, step_elapsed(step, end_ms / 1000) * INT64_C(1000) - record->start_ms % 1000);
    if (result->has_ran_ms || record->has_ran_ms)
        PB_SET(record, ran_ms, MAX(record->ran_ms, MIN(PB_GET(result, ran_ms, reckoned_ms), most_ms)));
}

static JobState final_state(const StepRecord *record, const StepView *view)
{
    if (record->out_of_memory)
        return JOB_STATE__OUT_OF_MEMORY;
    if (record->timed_out)
        return JOB_STATE__TIMEOUT;
    if (view->id == SPECIAL_STEP__EXTERN)
        return JOB_STATE__COMPLETED;
    /* One that exited by itself did not need the order to end, which came late. */
    bool was_ended = record->has_end_as && record->end_as != JOB_STATE__COMPLETED && PB_GET(record, interrupted, true);
    if (view->exit_signal || was_ended)
        return JOB_STATE__CANCELLED;
    return view->exit_code ? JOB_STATE__FAILED : JOB_STATE__COMPLETED;
}

void result_conclude_view(const struct step *step, StepView *view, int64_t end_time)
{
    if (view->has_end_time)
        return;
    PB_SET(view, state, final_state(step->record, view));
    PB_SET(view, end_time, end_time);
    PB_SET(view, elapsed, step_elapsed(step, view->end_time));
}

/* The extern step lasts as long as its job, however long it then waited to be told so. */
static void conclude_measured(const struct step *step, StepView *view)
{
    const StepRecord *record = step->record;
    const struct job *job = step->job;
    result_conclude_view(step, view, record->end_ms / 1000);
    if (view->id == SPECIAL_STEP__EXTERN && job->run->status.has_ran) {
        view->end_time = MAX(view->start_time, job->status.end_time);
        view->elapsed = MAX(0, (int64_t)job->run->status.ran - step_started_at(job, record));
    } else if (record->has_ran_ms) {
        view->elapsed = (record->start_ms % 1000 + record->ran_ms) / 1000;
    }
}

void result_conclude(struct step *step)
{
    const StepRecord *record = step->record;
    for (size_t i = 0; i < record->n_views; i++)
        if (!record->views[i]->has_end_time)
            conclude_measured(step, record->views[i]);
}
