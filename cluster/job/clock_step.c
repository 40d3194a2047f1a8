#include "cluster/job/clock_step.h"

#include "common/job/state.h"

/* 0 stands for no time. */
static void move(int64_t *time, int64_t step)
{
    if (*time)
        *time += step;
}

static void move_views(StepView **views, size_t count, int64_t step_ms)
{
    for (size_t i = 0; i < count; i++) {
        move(&views[i]->start_time, step_ms / 1000);
        move(&views[i]->end_time, step_ms / 1000);
    }
}

static void move_run(RunStatus *run, int64_t step_ms)
{
    move(&run->start_ms, step_ms);
    move(&run->segment_start, step_ms / 1000);
    move(&run->suspend_time, step_ms / 1000);
    move(&run->grace_end, step_ms / 1000);
    for (size_t i = 0; i < run->n_losses; i++)
        move(&run->losses[i]->wanted_at, step_ms / 1000);
    if (!run->lost)
        return;
    move(&run->lost->given_up_at, step_ms / 1000);
    move_views(run->lost->steps, run->lost->n_steps, step_ms);
}

static void move_step(StepRecord *step, int64_t step_ms)
{
    move(&step->start_ms, step_ms);
    move(&step->end_ms, step_ms);
    move_views(step->views, step->n_views, step_ms);
}

void clock_step_job(JobRecord *record, int64_t step_ms)
{
    if (job_state_is_final(record->status->state))
        return;
    move(&record->status->submit_time, step_ms / 1000);
    move(&record->status->eligible_time, step_ms / 1000);
    move(&record->status->end_time, step_ms / 1000);
    move(&record->waits_as_of, step_ms / 1000);
    if (record->siblings && record->siblings->claim)
        move(&record->siblings->claim->reported_at, step_ms / 1000);
    if (record->run)
        move_run(record->run, step_ms);
    for (size_t i = 0; i < record->n_steps; i++)
        move_step(record->steps[i], step_ms);
}
