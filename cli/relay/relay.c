#include "cli/relay/relay.h"

#include <errno.h>
#include <stdlib.h>

#include "cli/relay/terminal.h"
#include "cli/relay/x11.h"

/* Tasks that fail together share a line of the report. */
enum {
    REPORT_DELAY_MS = 100
};

static size_t index_of(const relay *joined, const struct caller_node *node)
{
    return node - joined->nodes->nodes;
}

/* On nodes that have yet to call, too. */
static void kill_tasks(relay *joined)
{
    if (joined->plan.is_guest) {
        joined->abandoned = true;
        return;
    }
    if (!joined->killing)
        CALLERS_SEND(joined->nodes, .has_signal = true, .signal = SIGKILL);
    joined->killing = true;
}

/* The tasks that are killed must not hide the status of the cause. */
static void kill_with_status(relay *joined, int status)
{
    if (!joined->killing)
        joined->forced_status = status;
    kill_tasks(joined);
}

static void take_greeting(relay *joined, const struct caller_node *node)
{
    if (joined->killing)
        STREAM_SEND(node->link, .has_signal = true, .signal = SIGKILL);
    if (joined->plan.x11)
        joined->displays[index_of(joined, node)] = tunnels_new(&joined->nodes->loop, node->link, display_connect, NULL);
    if (joined->in)
        input_resume(joined->in);
    if (callers_all_called(joined->nodes))
        callers_limit_silence(joined->nodes, 0);
}

static void take_output(relay *joined, const struct caller_node *node, const Output *text)
{
    const struct wiring *wiring = &joined->plan.wirings[node->component];
    const struct wire *wire = text->is_error ? &wiring->error : &wiring->output;
    if (wire->descriptor < 0 || (wire->rank != EVERY_RANK && wire->rank != text->rank))
        return;
    if (!wiring->label) {
        output_write(joined->out, wire->descriptor, text->data.data, text->data.len);
        return;
    }
    g_autoptr(GString) labelled = g_string_sized_new(text->data.len * 2);
    label_append(&joined->tasks.items[text->rank].labels[text->is_error != 0], labelled, text->data.data,
                 text->data.len);
    output_write(joined->out, wire->descriptor, labelled->str, labelled->len);
}

static void report_failures(uv_timer_t *timer)
{
    relay *joined = timer->data;
    tasks_report_failures(&joined->tasks, joined->out);
}

static void kill_stragglers(uv_timer_t *timer)
{
    relay *joined = timer->data;
    output_note(joined->out, "First task exited %us ago: killing the rest of StepId=%s",
                joined->plan.seconds_after_first_exit, joined->step_name);
    kill_tasks(joined);
}

/* Or the next label would not start a line. */
static void end_labelled_lines(relay *joined, const struct caller_node *node, uint32_t rank)
{
    for (int is_error = 0; is_error <= 1; is_error++)
        if (joined->tasks.items[rank].labels[is_error].within_line)
            take_output(joined, node, &(Output){.rank = rank, .data = {1, (uint8_t[]){'\n'}}, .is_error = is_error});
}

static void take_exit(relay *joined, const struct caller_node *node, const TaskExit *exit)
{
    end_labelled_lines(joined, node, exit->rank);
    tasks_record_exit(&joined->tasks, exit);
    if (joined->tasks.exited == 1 && joined->tasks.count > 1 && joined->plan.seconds_after_first_exit > 0)
        uv_timer_start(&joined->straggler_timer, kill_stragglers, joined->plan.seconds_after_first_exit * 1000ULL, 0);
    if (tasks_exit_status(exit) == 0)
        return;
    if (!uv_is_active((uv_handle_t *)&joined->report_timer))
        uv_timer_start(&joined->report_timer, report_failures, REPORT_DELAY_MS, 0);
    if (joined->plan.kill_on_bad_exit && !joined->killing && joined->tasks.exited < joined->tasks.count) {
        tasks_report_failures(&joined->tasks, joined->out);
        output_note(joined->out, "Terminating StepId=%s", joined->step_name);
        kill_with_status(joined, tasks_exit_status(exit));
    }
}

static void check_for_deserter(relay *joined)
{
    const struct caller_node *deserter = joined->killing ? NULL : gathering_find_deserter(joined->rounds);
    if (!deserter)
        return;
    output_note(joined->out, "error: %s: its tasks have ended while the others wait for them in MPI",
                deserter->share->node);
    kill_with_status(joined, MAX(tasks_exit_status(&joined->tasks.worst), EXIT_FAILURE));
}

static void receive(void *context, struct caller_node *node, const Frame *frame)
{
    relay *joined = context;
    if (frame->greeting)
        take_greeting(joined, node);
    if (frame->output && frame->output->rank < joined->tasks.count)
        take_output(joined, node, frame->output);
    if (frame->exit && frame->exit->rank < joined->tasks.count)
        take_exit(joined, node, frame->exit);
    if (frame->has_input_taken && joined->in)
        input_taken(joined->in, node, frame->input_taken);
    if (frame->notice)
        output_notice(joined->out, frame->notice);
    if (frame->has_abort)
        kill_with_status(joined, (int)(frame->abort & UINT8_MAX));
    if (frame->tunnel && joined->plan.x11)
        tunnels_receive(joined->displays[index_of(joined, node)], frame->tunnel);
    if (frame->gather) {
        gathering_add(joined->rounds, node, frame->gather);
        check_for_deserter(joined);
    }
}

static void drained(void *context, struct caller_node *node)
{
    const relay *joined = context;
    if (joined->displays[index_of(joined, node)])
        tunnels_resume(joined->displays[index_of(joined, node)]);
}

static void finished(void *context, struct caller_node *node, const char *trouble)
{
    relay *joined = context;
    g_clear_pointer(&joined->displays[index_of(joined, node)], tunnels_free);
    if (trouble) {
        output_note(joined->out, "error: %s: %s", node->share->node, trouble);
        joined->troubled = true;
        if (!joined->plan.outlive_nodes)
            kill_with_status(joined, MAX(tasks_exit_status(&joined->tasks.worst), EXIT_FAILURE));
    }
    check_for_deserter(joined);
    if (joined->in)
        input_resume(joined->in);
}

relay *relay_new(const client *link, GError **err)
{
    g_autofree relay *joined = g_new0(relay, 1);
    joined->nodes = callers_new(link, (struct callers_handler){receive, drained, finished, joined}, err);
    if (!joined->nodes)
        return NULL;
    joined->out = output_new(joined->nodes);
    joined->rounds = gathering_new(joined->nodes);
    uv_timer_init(&joined->nodes->loop, &joined->report_timer);
    uv_timer_init(&joined->nodes->loop, &joined->straggler_timer);
    joined->report_timer.data = joined->straggler_timer.data = joined->resize_watch.data = joined;
    return g_steal_pointer(&joined);
}

void relay_free(relay *joined)
{
    terminal_restore();
    for (size_t i = 0; joined->displays && i < joined->nodes->count; i++)
        g_clear_pointer(&joined->displays[i], tunnels_free);
    callers_free(joined->nodes);
    output_free(joined->out);
    g_clear_pointer(&joined->in, input_free);
    gathering_free(joined->rounds);
    g_free(joined->displays);
    g_free(joined->tasks.items);
    g_free(joined);
}

static void connect_input(relay *joined)
{
    EACH_CALLER (node, joined->nodes) {
        const struct wire *wire = &joined->plan.wirings[node->component].input;
        bool has_rank = wire->rank == EVERY_RANK ||
                        (wire->rank < joined->tasks.count && joined->tasks.items[wire->rank].node == node);
        if (wire->descriptor < 0 || !has_rank)
            continue;
        if (!joined->in)
            joined->in = input_new(joined->nodes, wire->descriptor);
        input_add_reader(joined->in, node, wire->rank);
    }
}

static void pass_on_resize(uv_signal_t *watch, int number G_GNUC_UNUSED)
{
    const relay *joined = watch->data;
    WindowSize size = terminal_size();
    CALLERS_SEND(joined->nodes, .resize = &size);
}

void relay_begin(relay *joined, const char *step_name, struct relay_plan plan)
{
    joined->plan = plan;
    joined->step_name = step_name;
    joined->tasks = tasks_of(joined->nodes);
    joined->displays = g_new0(tunnels *, joined->nodes->count);
    connect_input(joined);
    if (plan.terminal) {
        terminal_make_raw();
        uv_signal_init(&joined->nodes->loop, &joined->resize_watch);
        uv_signal_start(&joined->resize_watch, pass_on_resize, SIGWINCH);
    }
}

/* Tasks whose output has nowhere to go, or whose input broke off, must not seem to have succeeded. */
static void check_local_streams(relay *joined)
{
    int writing = output_failure(joined->out);
    int reading = joined->in ? input_failure(joined->in) : 0;
    if ((!writing && !reading) || joined->streams_failed)
        return;
    joined->streams_failed = true;
    if (writing != EPIPE)
        output_note(joined->out, "error: could not %s: %s", writing ? "write the output" : "read the input",
                    g_strerror(writing ? writing : reading));
    kill_with_status(joined, writing == EPIPE ? tasks_exit_status(&(TaskExit){.signal = SIGPIPE}) : EXIT_FAILURE);
}

static void run_until_written(relay *joined)
{
    while (!joined->abandoned && (joined->nodes->unfinished > 0 || !output_is_written(joined->out))) {
        uv_run(&joined->nodes->loop, UV_RUN_ONCE);
        check_local_streams(joined);
    }
}

int relay_run(relay *joined)
{
    run_until_written(joined);
    uv_timer_stop(&joined->straggler_timer);
    check_local_streams(joined);
    if (!joined->streams_failed)
        tasks_report_failures(&joined->tasks, joined->out);
    run_until_written(joined);
    uv_timer_stop(&joined->report_timer);
    terminal_restore();
    if (joined->forced_status != 0)
        return joined->forced_status;
    return MAX(tasks_exit_status(&joined->tasks.worst), joined->troubled || joined->abandoned ? EXIT_FAILURE : 0);
}
