#include "noded/step/early_signals.h"

#include "noded/step/processes.h"

enum {
    HEAD_START_MS = 1000
};

struct early_signal {
    int number;
    bool tasks_only;
};

void early_signals_send(struct step *step, int signal, bool tasks_only)
{
    if (!step->early_signals) {
        processes_signal(step, signal, tasks_only);
        return;
    }
    const struct early_signal early = {signal, tasks_only};
    g_array_append_val(step->early_signals, early);
}

static void send_held(struct step *step)
{
    g_autoptr(GArray) held = g_steal_pointer(&step->early_signals);
    for (guint i = 0; i < held->len && step->running > 0; i++) {
        const struct early_signal *early = &g_array_index(held, struct early_signal, i);
        processes_signal(step, early->number, early->tasks_only);
    }
}

static void on_head_start_over(uv_timer_t *timer)
{
    send_held(timer->loop->data);
}

void early_signals_open(struct step *step)
{
    step->early_signals = g_array_new(false, false, sizeof(struct early_signal));
}

void early_signals_release(struct step *step)
{
    if (step->early_signals->len == 0) {
        send_held(step);
        return;
    }
    uv_timer_t *timer = ARENA_NEW(step->pool, uv_timer_t, 1);
    uv_update_time(step->loop);
    uv_timer_init(step->loop, timer);
    uv_timer_start(timer, on_head_start_over, HEAD_START_MS, 0);
}
