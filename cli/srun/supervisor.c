#include "cli/srun/supervisor.h"

#include "cli/run/signals.h"

enum {
    SECOND_INTERRUPT_MS = 1000,

    /* A node ends its part only after srun has heard it out, so any that is still expected then is lost. */
    LAST_WORDS_MS = 2000,
};

/* The controller sends SIGTERM, then SIGKILL after KillWait. Asked twice, srun leaves, which also ends the step. */
static void cancel(struct supervisor *supervisor)
{
    relay *joined = supervisor->joined;
    if (supervisor->cancelling || joined->nodes->unfinished == 0) {
        joined->abandoned = true;
        return;
    }
    output_note(joined->out, "forcing job termination");
    supervisor->cancelling =
        errand_start((struct call){VERB__JOB_SIGNAL, supervisor->cluster, supervisor->cancel}, NULL);
}

static void forward(uv_signal_t *watch, int number)
{
    const struct supervisor *supervisor = watch->data;
    CALLERS_SEND(supervisor->joined->nodes, .has_signal = true, .signal = number);
}

static void terminate(uv_signal_t *watch, int number G_GNUC_UNUSED)
{
    cancel(watch->data);
}

static void interrupt(uv_signal_t *watch, int number)
{
    struct supervisor *supervisor = watch->data;
    relay *joined = supervisor->joined;
    uint64_t now = uv_now(watch->loop);
    bool repeated = supervisor->interrupted_at > 0 && now - supervisor->interrupted_at <= SECOND_INTERRUPT_MS;
    supervisor->interrupted_at = now;

    if (supervisor->cancelling || repeated || supervisor->options->quit_on_interrupt) {
        output_note(joined->out, "sending Ctrl-C to StepId=%s", joined->step_name);
        forward(watch, number);
        cancel(supervisor);
    } else if (supervisor->options->disable_status) {
        forward(watch, number);
    } else {
        output_note(joined->out, "interrupt (one more within 1 sec to abort)");
        tasks_report_states(&joined->tasks, joined->step_name, joined->out);
    }
}

static const struct {
    int number;
    uv_signal_cb answer;
} answers[SUPERVISED_SIGNALS] = {
    {SIGINT, interrupt}, {SIGTERM, terminate}, {SIGHUP, terminate}, {SIGQUIT, forward},
    {SIGUSR1, forward},  {SIGUSR2, forward},   {SIGALRM, forward},
};

static bool step_is_gone(const void *reply)
{
    return ((const StepPage *)reply)->n_steps == 0;
}

static void see_step_end(uv_poll_t *watch, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    struct supervisor *supervisor = watch->data;
    uv_poll_stop(watch);
    supervisor->step_ended = true;
    if (errand_reply(supervisor->watching, NULL))
        callers_limit_silence(supervisor->joined->nodes, LAST_WORDS_MS);
}

void supervisor_start(struct supervisor *supervisor, const JobRef *step)
{
    uv_loop_t *loop = &supervisor->joined->nodes->loop;
    for (size_t i = 0; i < SUPERVISED_SIGNALS; i++) {
        uv_signal_init(loop, &supervisor->signals[i]);
        supervisor->signals[i].data = supervisor;
        if (!signals_shun(answers[i].number))
            uv_signal_start(&supervisor->signals[i], answers[i].answer, answers[i].number);
    }
    supervisor->watching = errand_start((struct call){VERB__STEP_WAIT, supervisor->cluster, step}, step_is_gone);
    uv_poll_init(loop, &supervisor->watch, errand_descriptor(supervisor->watching));
    supervisor->watch.data = supervisor;
    uv_poll_start(&supervisor->watch, UV_READABLE, see_step_end);
}

static void stop_waiting(uv_timer_t *timer)
{
    struct supervisor *supervisor = timer->data;
    supervisor->step_ended = true;
    uv_stop(timer->loop);
}

void supervisor_await_result(struct supervisor *supervisor)
{
    uv_loop_t *loop = &supervisor->joined->nodes->loop;
    uv_timer_init(loop, &supervisor->deadline);
    supervisor->deadline.data = supervisor;
    uv_timer_start(&supervisor->deadline, stop_waiting, supervisor->patience_ms, 0);
    while (!supervisor->step_ended && !supervisor->joined->abandoned)
        uv_run(loop, UV_RUN_ONCE);
}

void supervisor_clear(struct supervisor *supervisor)
{
    g_clear_pointer(&supervisor->cancelling, errand_drop);
    g_clear_pointer(&supervisor->watching, errand_drop);
}
