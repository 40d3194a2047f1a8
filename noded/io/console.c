#include "noded/io/console.h"

#include <sys/wait.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/daemon/log.h"
#include "noded/io/input.h"
#include "noded/io/output.h"
#include "noded/io/output_file.h"
#include "noded/step/early_signals.h"
#include "noded/step/events.h"

/* How long a step that must end waits for a command that is not reading. */
enum {
    CLOSE_TIMEOUT_MS = 3000
};

struct console {
    struct console_listener listener;
    stream *srun;
    GPtrArray *clients;  /* srun and each sattach */
    size_t open_streams; /* those, and the ones that are only finishing */
    inputs *input;
    outputs *output;
    bool closing;
};

static void broadcast(void *context, const Frame *frame)
{
    const struct console *console = ((struct step *)context)->console;
    EACH_ITEM (stream, link, console->clients) {
        stream_send(link, frame);
        if (stream_is_congested(link))
            outputs_pause(console->output, true);
    }
}

#define BROADCAST(step, ...) broadcast(step, &(Frame){PROTOBUF_C_MESSAGE_INIT(&frame__descriptor), __VA_ARGS__})

static void resume_if_possible(const struct console *console)
{
    EACH_ITEM (stream, link, console->clients)
        if (stream_is_congested(link))
            return;
    outputs_pause(console->output, false);
}

static void on_frame(void *context, stream *link, const Frame *frame)
{
    struct step *step = context;
    struct console *console = step->console;
    if (console->closing || !g_ptr_array_find(console->clients, link, NULL))
        return;
    if (frame->has_input && frame->input.len > 0)
        inputs_write(console->input, frame->input, PB_GET(frame, input_rank, INPUT_FOR_ALL), link);
    else if (frame->has_input && link == console->srun)
        inputs_end(console->input);
    else if (frame->has_signal)
        early_signals_send(step, (int)frame->signal, false);
    else if (frame->resize)
        inputs_resize(console->input, frame->resize);
    else if (link == console->srun)
        console->listener.receive(step, frame);
    if (frame->has_input && inputs_are_full(console->input))
        stream_pause(link, true);
}

static void on_input_taken(void *context, stream *link, uint32_t size)
{
    const struct console *console = ((struct step *)context)->console;
    if (g_ptr_array_find(console->clients, link, NULL))
        STREAM_SEND(link, .has_input_taken = true, .input_taken = size);
    EACH_ITEM (stream, sender, console->clients)
        stream_pause(sender, inputs_are_full(console->input));
}

static void on_drained(void *context, stream *link)
{
    struct step *step = context;
    resume_if_possible(step->console);
    if (link == step->console->srun)
        step->console->listener.drained(step);
}

static void on_ended(void *context, stream *link, const GError *why)
{
    struct step *step = context;
    struct console *console = step->console;
    if (link == console->srun && !console->closing) {
        log_info("step %s: srun has gone: %s", step->name, why ? why->message : "it hung up");
        console->listener.lost(step);
        step_end(step, JOB_STATE__CANCELLED);
    }
    if (link == console->srun)
        console->srun = NULL;
    g_ptr_array_remove(console->clients, link);
    console->open_streams--;
    stream_close(link);
    resume_if_possible(console);
}

static struct console *console_of(struct step *step)
{
    if (!step->console) {
        step->console = ARENA_NEW(step->pool, struct console, 1);
        *step->console = (struct console){.clients = g_ptr_array_new(),
                                          .input = inputs_new(step->loop, on_input_taken, step),
                                          .output = outputs_new(step->loop, broadcast, step)};
    }
    return step->console;
}

static stream *call(struct step *step, const Endpoint *endpoint, StepUsage *usage)
{
    Greeting greeting = GREETING__INIT;
    greeting.key = step->launch->key;
    greeting.ranks = step->view ? step->share->ranks : &(uint32_t){0};
    greeting.n_ranks = step->task_count;
    greeting.usage = usage;
    stream *link = stream_connect(step->loop, endpoint, (struct stream_handler){on_frame, on_drained, on_ended, step});
    STREAM_SEND(link, .greeting = &greeting);
    console_of(step)->open_streams++;
    return link;
}

void console_open(struct step *step, struct console_listener listener)
{
    if (!step->view)
        return;
    stream *srun = call(step, step->stream->endpoint, NULL);
    step->console->listener = listener;
    step->console->srun = srun;
    g_ptr_array_add(step->console->clients, srun);
}

void console_call_back(struct step *step, ProtobufCBinaryData packed_setup)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(GError) err = NULL;
    const StreamSetup *setup = pb_unpack(pool, &stream_setup__descriptor, packed_setup, &err);
    if (!setup) {
        log_error("step %s: could not call back: %s", step->name, err->message);
        return;
    }
    stream *link = call(step, setup->endpoint, usage_summarise(step, pool));
    if (setup->purpose == STREAM_SETUP__PURPOSE__ATTACH && !step->console->closing) {
        outputs_replay(step->console->output, link);
        g_ptr_array_add(step->console->clients, link);
    } else {
        STREAM_SEND(link, .end = &(End)END__INIT);
        stream_finish(link);
    }
}

void console_connect(struct task *task, int number, int file)
{
    const struct step *step = task->step;
    bool whole_lines = step->total_tasks > 1 && !step->task_setup->unbuffered && !task->has_terminal;
    if (number == STDIN_FILENO)
        inputs_add(step->console->input, file, task->rank, task->has_terminal);
    else
        outputs_add(step->console->output, file, task->rank, number == STDERR_FILENO, whole_lines);
}

void console_start(struct step *step)
{
    if (step->view)
        inputs_start(step->console->input);
}

void console_notify(struct step *step, const char *text)
{
    g_autofree char *line = g_strconcat(ERROR_PREFIX, text, NULL);
    BROADCAST(step, .notice = line);
}

void console_report_exit(struct task *task)
{
    struct step *step = task->step;
    int status = task->process.status;
    TaskExit report = TASK_EXIT__INIT;
    if (!step->view)
        return;
    report.rank = task->rank;
    if (WIFSIGNALED(status)) {
        PB_SET(&report, signal, WTERMSIG(status));
        PB_SET(&report, core_dumped, WCOREDUMP(status) != 0);
        PB_SET(&report, out_of_memory, WTERMSIG(status) == SIGKILL && cgroup_ran_out_of_memory(step->group));
    } else {
        PB_SET(&report, code, WEXITSTATUS(status));
    }
    inputs_drop(step->console->input, task->rank);
    outputs_flush(step->console->output, task->rank);
    if (task->process.error_text)
        console_notify(step, task->process.error_text);
    BROADCAST(step, .exit = &report);
}

stream *console_srun(const struct step *step)
{
    return step->console ? step->console->srun : NULL;
}

static bool srun_is_done(const struct step *step)
{
    return !step->console->srun || step_must_end(step);
}

static bool all_are_done(const struct step *step)
{
    return step->console->open_streams == 0;
}

void console_close(struct step *step, const char *error)
{
    struct console *console = step->console;
    End end = END__INIT;
    if (!console)
        return;
    end.error = error;
    console->closing = true;
    outputs_close(console->output);
    BROADCAST(step, .end = &end);
    EACH_ITEM (stream, link, console->clients)
        stream_finish(link);
    events_wait(step, srun_is_done, WAIT_FOR_EVER);
    events_wait(step, all_are_done, CLOSE_TIMEOUT_MS);
}
