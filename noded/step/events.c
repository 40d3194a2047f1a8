#include "noded/step/events.h"

bool events_open(struct step *step, GError **err)
{
    step->loop = ARENA_NEW(step->pool, uv_loop_t, 1);
    int status = uv_loop_init(step->loop);
    if (status < 0)
        return error_set(err, ERR__SYSTEM, "could not start an event loop: %s", uv_strerror(status));
    step->loop->data = step;
    uv_timer_init(step->loop, &step->alarm);
    return true;
}

uint64_t events_deadline(const struct step *step, uint64_t milliseconds)
{
    uv_update_time(step->loop);
    return milliseconds == WAIT_FOR_EVER ? WAIT_FOR_EVER : uv_now(step->loop) + milliseconds;
}

/* Keeps the loop from going to sleep after the alarm has rung. */
static void wake(uv_timer_t *alarm)
{
    uv_stop(alarm->loop);
}

bool events_turn(struct step *step, uint64_t deadline)
{
    uint64_t now = events_deadline(step, 0);
    if (now >= deadline)
        return false;
    if (deadline != WAIT_FOR_EVER)
        uv_timer_start(&step->alarm, wake, deadline - now, 0);
    uv_run(step->loop, UV_RUN_ONCE);
    uv_timer_stop(&step->alarm);
    return true;
}

bool events_wait(struct step *step, step_condition condition, uint64_t milliseconds)
{
    uint64_t deadline = events_deadline(step, milliseconds);
    while (!condition(step))
        if (!events_turn(step, deadline))
            return false;
    return true;
}
