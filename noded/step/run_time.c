#include "noded/step/run_time.h"

#include "common/base/limits.h"
#include "noded/step/events.h"
#include "noded/step/processes.h"

enum {
    STOP_AGAIN_MS = 500,
    FIRST_RECORD_MS = 500, /* the shortest steps are spared the file */
    RECORD_MS = 2000,
};

static uint64_t ran_by(const struct step *step, uint64_t moment)
{
    const struct run_time *time = &step->run_time;
    return time->counted_ms + (step->suspended ? 0 : moment - time->counted_at);
}

static uint64_t ran_ms(const struct step *step)
{
    return ran_by(step, events_deadline(step, 0));
}

static uint64_t limit_ms(const struct step *step)
{
    const struct run_time *time = &step->run_time;
    if (step_is_extern(step) && time->job_limit_ms != UINT64_MAX)
        return time->job_limit_ms + step_kill_wait_ms(step);
    return MIN(time->job_limit_ms, time->own_limit_ms);
}

static void on_limit(uv_timer_t *timer)
{
    struct step *step = timer->loop->data;
    uv_stop(timer->loop);
    if (step_is_extern(step) || step_must_end(step))
        return;
    if (step->run_time.own_limit_ms < step->run_time.job_limit_ms)
        PB_SET(step->result, timed_out, true);
    else
        PB_SET(step->result, out_of_time, true);
    step_end(step, JOB_STATE__TIMEOUT);
}

static void on_still_suspended(uv_timer_t *timer)
{
    processes_keep_stopped(timer->loop->data);
}

static void set_timer(struct step *step)
{
    uv_timer_t *timer = &step->run_time.timer;
    const uint64_t limit = limit_ms(step), ran = ran_ms(step);
    if (step->suspended)
        uv_timer_start(timer, on_still_suspended, STOP_AGAIN_MS, STOP_AGAIN_MS);
    else if (limit == UINT64_MAX)
        uv_timer_stop(timer);
    else
        uv_timer_start(timer, on_limit, limit - MIN(ran, limit), 0);
}

static void record_progress(uv_timer_t *recorder)
{
    const struct step *step = recorder->loop->data;
    spool_note_progress(step->spool, step->name,
                        (struct progress){run_time_elapsed_ms(step), run_time_charged_ms(step)});
}

void run_time_start(struct step *step)
{
    struct run_time *time = &step->run_time;
    const uint64_t now = events_deadline(step, 0);
    *time =
        (struct run_time){.began_at = now, .counted_at = now, .job_limit_ms = UINT64_MAX, .own_limit_ms = UINT64_MAX};
    uv_timer_init(step->loop, &time->timer);
    uv_timer_init(step->loop, &time->recorder);
    if (step->orders >= 0 && !step_is_extern(step))
        uv_timer_start(&time->recorder, record_progress, FIRST_RECORD_MS, RECORD_MS);
}

void run_time_stop_recording(struct step *step)
{
    uv_timer_stop(&step->run_time.recorder);
}

static void set_suspended(struct step *step, bool suspended)
{
    const uint64_t now = events_deadline(step, 0);
    step->run_time.counted_ms = ran_by(step, now);
    step->run_time.counted_at = now;
    step->suspended = suspended;
    if (suspended)
        processes_keep_stopped(step);
    else if (!step_is_extern(step))
        processes_signal(step, SIGCONT, false);
}

void run_time_set_terms(struct step *step, const StepTerms *terms)
{
    if (terms->version < step->run_time.terms_version || step_must_end(step))
        return;
    step->run_time.terms_version = terms->version;
    step->run_time.job_limit_ms = PB_GET(terms, allowed_ms, UINT64_MAX);
    if (step->suspended != terms->suspended)
        set_suspended(step, terms->suspended);
    set_timer(step);
}

void run_time_set_own_limit(struct step *step, uint32_t minutes)
{
    if (minutes == 0 || minutes == NO_TIME_LIMIT)
        return;
    step->run_time.own_limit_ms = ran_ms(step) + minutes * UINT64_C(60000);
    set_timer(step);
}

uint64_t run_time_elapsed_ms(const struct step *step)
{
    return events_deadline(step, 0) - step->run_time.began_at;
}

uint64_t run_time_charged_ms(const struct step *step)
{
    return ran_by(step, MIN(events_deadline(step, 0), step_kill_time(step, 0)));
}

bool run_time_is_over(const struct step *step)
{
    return ran_ms(step) >= limit_ms(step);
}
