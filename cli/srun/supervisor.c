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
    relay *io = supervisor->io;
    if (supervisor->cancelling || io->nodes->unfinished == 0) {
        io->abandoned = true;
        return;
    }
    output_note(io->out, "forcing job termination");
    supervisor->cancelling =
        background_call_start((struct call){VERB__JOB_SIGNAL, supervisor->cluster, supervisor->cancel}, NULL);
}

static void forward(uv_signal_t *watch, int number)
{
    const struct supervisor *supervisor = watch->data;
    STEP_NODES_SEND(supervisor->io->nodes, .has_signal = true, .signal = number);
}

static void terminate(uv_signal_t *watch, int number G_GNUC_UNUSED)
{
    cancel(watch->data);
}

static void interrupt(uv_signal_t *watch, int number)
{
    struct supervisor *supervisor = watch->data;
    relay *io = supervisor->io;
    uint64_t now = uv_now(watch->loop);
    bool repeated = supervisor->interrupted_at > 0 && now - supervisor->interrupted_at <= SECOND_INTERRUPT_MS;
    supervisor->interrupted_at = now;

    if (supervisor->cancelling || repeated || supervisor->options->quit_on_interrupt) {
        output_note(io->out, "sending Ctrl-C to StepId=%s", io->step_name);
        forward(watch, number);
        cancel(supervisor);
    } else if (supervisor->options->disable_status) {
        forward(watch, number);
    } else {
        output_note(io->out, "interrupt (one more within 1 sec to abort)");
        tasks_report_states(&io->tasks, io->step_name, io->out);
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
    if (background_call_reply(supervisor->watching, NULL))
        step_nodes_limit_silence(supervisor->io->nodes, LAST_WORDS_MS);
}

void supervisor_start(struct supervisor *supervisor, const JobRef *step)
{
    uv_loop_t *loop = &supervisor->io->nodes->loop;
    for (size_t i = 0; i < SUPERVISED_SIGNALS; i++) {
        uv_signal_init(loop, &supervisor->signals[i]);
        supervisor->signals[i].data = supervisor;
        if (!signals_must_stay_ignored(answers[i].number))
            uv_signal_start(&supervisor->signals[i], answers[i].answer, answers[i].number);
    }
    supervisor->watching =
        background_call_start((struct call){VERB__STEP_WAIT, supervisor->cluster, step}, step_is_gone);
    uv_poll_init(loop, &supervisor->watch, background_call_descriptor(supervisor->watching));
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
    uv_loop_t *loop = &supervisor->io->nodes->loop;
    uv_timer_init(loop, &supervisor->deadline);
    supervisor->deadline.data = supervisor;
    uv_timer_start(&supervisor->deadline, stop_waiting, supervisor->timeout_ms, 0);
    while (!supervisor->step_ended && !supervisor->io->abandoned)
        uv_run(loop, UV_RUN_ONCE);
}

void supervisor_clear(struct supervisor *supervisor)
{
    g_clear_pointer(&supervisor->cancelling, background_call_drop);
    g_clear_pointer(&supervisor->watching, background_call_drop);
}
