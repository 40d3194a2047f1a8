#include "noded/shepherd/control.h"

#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "noded/io/console.h"
#include "noded/spool/order.h"
#include "noded/step/early_signals.h"
#include "noded/step/processes.h"

static void abandon(struct step *step)
{
    if (step->running > 0 || !step->result->has_exit_code)
        PB_SET(step->result, lost, !step->ending);
    step->is_shutting_down = true;
}

static void apply_order(struct step *step, const Order *order)
{
    if (order->abandon) {
        abandon(step);
    } else if (order->has_call_back) {
        console_call_back(step, order->call_back);
    } else if (order->has_end_as) {
        step_end(step, order->end_as);
    } else if (order->terms) {
        run_time_set_terms(step, order->terms);
    } else {
        early_signals_send(step, (int)order->signal, order->tasks_only);
    }
}

static void on_orders(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    struct step *step = watch->loop->data;
    g_autoptr(arena) pool = arena_new();
    for (const Order *order; (order = order_take(step->orders, pool));)
        apply_order(step, order);
}

static void on_signals(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    struct step *step = watch->loop->data;
    for (struct signalfd_siginfo signal; read(step->signals, &signal, sizeof signal) > 0;)
        if (signal.ssi_signo == SIGTERM)
            abandon(step);
    child_reap_all(step);
    processes_keep_stopped(step); /* SIGCHLD also says that a task has been woken */
}

static void watch_for_input(struct step *step, int file, uv_poll_cb on_input)
{
    uv_poll_t *watch = ARENA_NEW(step->pool, uv_poll_t, 1);
    uv_poll_init(step->loop, watch, file);
    uv_poll_start(watch, UV_READABLE, on_input);
}

void control_start(struct step *step)
{
    watch_for_input(step, step->signals, on_signals);
    if (step->orders >= 0)
        watch_for_input(step, step->orders, on_orders);
}
