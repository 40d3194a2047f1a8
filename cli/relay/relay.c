#include "cli/relay/relay.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/relay/terminal.h"
#include "cli/relay/x11.h"

/* Tasks that fail together share a line of the report. */
enum {
    REPORT_DELAY_MS = 100
};

static size_t index_of(const relay *io, const struct step_node *node)
{
    return node - io->nodes->nodes;
}

/* On nodes that have yet to call, too. */
static void kill_tasks(relay *io)
{
    if (io->plan.is_attached) {
        io->abandoned = true;
        return;
    }
    if (!io->killing)
        STEP_NODES_SEND(io->nodes, .has_signal = true, .signal = SIGKILL);
    io->killing = true;
}

/* The tasks that are killed must not hide the status of the cause. */
static void kill_with_status(relay *io, int status)
{
    if (!io->killing)
        io->forced_status = status;
    kill_tasks(io);
}

static void take_greeting(relay *io, const struct step_node *node)
{
    if (io->killing)
        STREAM_SEND(node->link, .has_signal = true, .signal = SIGKILL);
    if (io->plan.x11)
        io->displays[index_of(io, node)] = tunnels_new(&io->nodes->loop, node->link, x11_connect, NULL);
    if (io->in)
        input_resume(io->in);
    if (step_nodes_all_connected(io->nodes))
        step_nodes_limit_silence(io->nodes, 0);
}

static void take_output(relay *io, const struct step_node *node, const Output *text)
{
    const struct task_streams *task_streams = &io->plan.streams[node->component];
    const struct local_stream *local_stream = text->is_error ? &task_streams->error : &task_streams->output;
    if (local_stream->descriptor < 0 || (local_stream->rank != EVERY_RANK && local_stream->rank != text->rank))
        return;
    if (!task_streams->label) {
        output_write(io->out, local_stream->descriptor, text->data.data, text->data.len);
        return;
    }
    g_autoptr(GString) labelled = g_string_sized_new(text->data.len * 2);
    struct label *label = &io->tasks.items[text->rank].labels[text->is_error != 0];
    struct label **last = &io->last_labels[text->is_error != 0];
    if (*last && *last != label && (*last)->within_line)
        label_append(*last, labelled, "\n", 1);
    *last = label;
    label_append(label, labelled, text->data.data, text->data.len);
    output_write(io->out, local_stream->descriptor, labelled->str, labelled->len);
}

static void report_failures(uv_timer_t *timer)
{
    relay *io = timer->data;
    tasks_report_failures(&io->tasks, io->out);
}

static void kill_remaining_tasks(uv_timer_t *timer)
{
    relay *io = timer->data;
    output_note(io->out, "First task exited %us ago: killing the rest of StepId=%s", io->plan.seconds_after_first_exit,
                io->step_name);
    kill_tasks(io);
}

/* Or the next label would not start a line. */
static void end_labelled_lines(relay *io, const struct step_node *node, uint32_t rank)
{
    for (int is_error = 0; is_error <= 1; is_error++)
        if (io->tasks.items[rank].labels[is_error].within_line)
            take_output(io, node, &(Output){.rank = rank, .data = {1, (uint8_t[]){'\n'}}, .is_error = is_error});
}

static void take_exit(relay *io, const struct step_node *node, const TaskExit *exit)
{
    end_labelled_lines(io, node, exit->rank);
    tasks_record_exit(&io->tasks, exit);
    if (io->tasks.exited == 1 && io->tasks.count > 1 && io->plan.seconds_after_first_exit > 0)
        uv_timer_start(&io->kill_timer, kill_remaining_tasks, io->plan.seconds_after_first_exit * 1000ULL, 0);
    if (tasks_exit_status(exit) == 0)
        return;
    if (!uv_is_active((uv_handle_t *)&io->report_timer))
        uv_timer_start(&io->report_timer, report_failures, REPORT_DELAY_MS, 0);
    if (io->plan.kill_on_bad_exit && !io->killing && io->tasks.exited < io->tasks.count) {
        tasks_report_failures(&io->tasks, io->out);
        output_note(io->out, "Terminating StepId=%s", io->step_name);
        kill_with_status(io, tasks_exit_status(exit));
    }
}

static void check_allgather(relay *io)
{
    const struct step_node *missing = io->killing ? NULL : allgather_find_missing(io->rounds);
    if (!missing)
        return;
    output_note(io->out, "error: %s: its tasks have ended while the others wait for them in MPI", missing->share->node);
    kill_with_status(io, MAX(tasks_exit_status(&io->tasks.worst), EXIT_FAILURE));
}

static void receive(void *context, struct step_node *node, const Frame *frame)
{
    relay *io = context;
    if (frame->greeting)
        take_greeting(io, node);
    if (frame->output && frame->output->rank < io->tasks.count)
        take_output(io, node, frame->output);
    if (frame->exit && frame->exit->rank < io->tasks.count)
        take_exit(io, node, frame->exit);
    if (frame->has_input_taken && io->in)
        input_taken(io->in, node, frame->input_taken);
    if (frame->notice)
        output_notice(io->out, frame->notice);
    if (frame->has_abort)
        kill_with_status(io, (int)(frame->abort & UINT8_MAX));
    if (frame->tunnel && io->plan.x11)
        tunnels_receive(io->displays[index_of(io, node)], frame->tunnel);
    if (frame->gather) {
        allgather_add(io->rounds, node, frame->gather);
        check_allgather(io);
    }
}

static void drained(void *context, struct step_node *node)
{
    const relay *io = context;
    if (io->displays[index_of(io, node)])
        tunnels_resume(io->displays[index_of(io, node)]);
}

static void finished(void *context, struct step_node *node, const char *error_text)
{
    relay *io = context;
    g_clear_pointer(&io->displays[index_of(io, node)], tunnels_free);
    if (error_text) {
        output_note(io->out, "error: %s: %s", node->share->node, error_text);
        io->has_failed = true;
        if (!io->plan.outlive_nodes)
            kill_with_status(io, MAX(tasks_exit_status(&io->tasks.worst), EXIT_FAILURE));
    }
    check_allgather(io);
    if (io->in)
        input_resume(io->in);
}

relay *relay_new(const client *link, GError **err)
{
    g_autofree relay *io = g_new0(relay, 1);
    io->nodes = step_nodes_new(link, (struct step_nodes_handler){receive, drained, finished, io}, err);
    if (!io->nodes)
        return NULL;
    io->out = output_new(io->nodes);
    io->rounds = allgather_new(io->nodes);
    uv_timer_init(&io->nodes->loop, &io->report_timer);
    uv_timer_init(&io->nodes->loop, &io->kill_timer);
    io->report_timer.data = io->kill_timer.data = io->resize_watch.data = io;
    return g_steal_pointer(&io);
}

void relay_free(relay *io)
{
    terminal_restore();
    for (size_t i = 0; io->displays && i < io->nodes->count; i++)
        g_clear_pointer(&io->displays[i], tunnels_free);
    step_nodes_free(io->nodes);
    output_free(io->out);
    g_clear_pointer(&io->in, input_free);
    allgather_free(io->rounds);
    g_free(io->displays);
    g_free(io->tasks.items);
    g_free(io);
}

static void connect_input(relay *io)
{
    EACH_STEP_NODE (node, io->nodes) {
        const struct local_stream *local_stream = &io->plan.streams[node->component].input;
        bool has_rank = local_stream->rank == EVERY_RANK ||
                        (local_stream->rank < io->tasks.count && io->tasks.items[local_stream->rank].node == node);
        if (local_stream->descriptor < 0 || !has_rank)
            continue;
        if (!io->in)
            io->in = input_new(io->nodes, local_stream->descriptor);
        input_add_reader(io->in, node, local_stream->rank);
    }
}

static void pass_on_resize(uv_signal_t *watch, int number G_GNUC_UNUSED)
{
    const relay *io = watch->data;
    WindowSize size = terminal_size();
    STEP_NODES_SEND(io->nodes, .resize = &size);
}

void relay_begin(relay *io, const char *step_name, struct relay_plan plan)
{
    io->plan = plan;
    io->step_name = step_name;
    io->tasks = tasks_of(io->nodes);
    io->displays = g_new0(tunnels *, io->nodes->count);
    connect_input(io);
    if (plan.terminal) {
        terminal_make_raw();
        uv_signal_init(&io->nodes->loop, &io->resize_watch);
        uv_signal_start(&io->resize_watch, pass_on_resize, SIGWINCH);
    }
}

/* Tasks whose output has nowhere to go, or whose input broke off, must not seem to have succeeded. */
static void check_local_streams(relay *io)
{
    int writing = output_failure(io->out);
    int reading = io->in ? input_failure(io->in) : 0;
    if ((!writing && !reading) || io->streams_failed)
        return;
    io->streams_failed = true;
    if (writing != EPIPE)
        output_note(io->out, "error: could not %s: %s", writing ? "write the output" : "read the input",
                    g_strerror(writing ? writing : reading));
    kill_with_status(io, writing == EPIPE ? tasks_exit_status(&(TaskExit){.signal = SIGPIPE}) : EXIT_FAILURE);
}

static void run_until_written(relay *io)
{
    while (!io->abandoned && (io->nodes->unfinished > 0 || !output_is_written(io->out))) {
        uv_run(&io->nodes->loop, UV_RUN_ONCE);
        check_local_streams(io);
    }
}

int relay_run(relay *io)
{
    run_until_written(io);
    uv_timer_stop(&io->kill_timer);
    check_local_streams(io);
    if (!io->streams_failed)
        tasks_report_failures(&io->tasks, io->out);
    run_until_written(io);
    uv_timer_stop(&io->report_timer);
    terminal_restore();
    if (io->forced_status != 0)
        return io->forced_status;
    return MAX(tasks_exit_status(&io->tasks.worst), io->has_failed || io->abandoned ? EXIT_FAILURE : 0);
}
