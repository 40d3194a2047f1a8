#include "noded/step/events.h"

#include <sys/file.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "noded/io/console.h"
#include "noded/spool/order.h"
#include "noded/step/processes.h"

struct events {
    uv_loop_t loop;
    int orders;
    int signals;
    uv_poll_t order_watch;
    uv_poll_t signal_watch;
    uv_timer_t alarm;
};

static void abandon(struct step *step)
{
    if (step->running > 0 || !step->result->has_exit_code)
        PB_SET(step->result, lost, !step->ending);
    step->cut_short = true;
}

static void obey(struct step *step, const Order *order)
{
    if (order->abandon) {
        abandon(step);
    } else if (order->has_call_back) {
        console_call_back(step, order->call_back);
    } else if (order->has_end_as) {
        step_end(step, order->end_as);
    } else if (order->signal != SIGCONT || order->tasks_only || step->suspended) {
        /* The controller repeats the signal that resumes a job, in case it was lost. */
        processes_signal(step, (int)order->signal, order->tasks_only);
    }
}

static void on_orders(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    struct step *step = watch->loop->data;
    g_autoptr(arena) pool = arena_new();
    for (const Order *order; (order = order_take(step->events->orders, pool));)
        obey(step, order);
}

static void on_signals(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    struct step *step = watch->loop->data;
    for (struct signalfd_siginfo signal; read(step->events->signals, &signal, sizeof signal) > 0;)
        if (signal.ssi_signo == SIGTERM)
            abandon(step);
    child_reap_all(step);
}

bool events_open(struct step *step, int orders, int signals, GError **err)
{
    struct events *events = ARENA_NEW(step->pool, struct events, 1);
    int status = uv_loop_init(&events->loop);
    if (status < 0)
        return error_set(err, ERR__SYSTEM, "could not start an event loop: %s", uv_strerror(status));
    step->events = events;
    step->loop = &events->loop;
    step->loop->data = step;
    events->orders = orders;
    events->signals = signals;
    uv_timer_init(step->loop, &events->alarm);
    uv_poll_init(step->loop, &events->signal_watch, signals);
    uv_poll_start(&events->signal_watch, UV_READABLE, on_signals);
    if (orders >= 0) {
        uv_poll_init(step->loop, &events->order_watch, orders);
        uv_poll_start(&events->order_watch, UV_READABLE, on_orders);
    }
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
        uv_timer_start(&step->events->alarm, wake, deadline - now, 0);
    uv_run(step->loop, UV_RUN_ONCE);
    uv_timer_stop(&step->events->alarm);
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

void events_unlock_orders(const struct step *step)
{
    flock(step->events->orders, LOCK_UN);
}
