#include "noded/io/input.h"

#include <string.h>
#include <sys/ioctl.h>
#include <sys/ttydefaults.h>

#include "common/base/each.h"

static const size_t MAX_WINDOWS = 8;

struct inputs {
    uv_loop_t *loop;
    input_receipt taken;
    void *context;
    GPtrArray *tasks;
    GQueue early; /* struct piece */
    size_t held;  /* bytes that a task has yet to take */
    bool started;
    bool ended;
};

struct task_input {
    uv_pipe_t pipe;
    inputs *set;
    uint32_t rank;
    bool is_terminal;
    size_t writes; /* under way */
};

/* Counted by the writes that still need it. */
struct piece {
    inputs *set;
    stream *sender;
    uint32_t rank;
    uint32_t size;
    char bytes[];
};

static void input_close(void *input)
{
    uv_close(input, (uv_close_cb)g_free);
}

inputs *inputs_new(uv_loop_t *loop, input_receipt taken, void *context)
{
    inputs *set = g_new(inputs, 1);
    *set = (inputs){loop, taken, context, g_ptr_array_new_with_free_func(input_close)};
    return set;
}

void inputs_add(inputs *set, int file, uint32_t rank, bool is_terminal)
{
    struct task_input *input = g_new(struct task_input, 1);
    *input = (struct task_input){.set = set, .rank = rank, .is_terminal = is_terminal};
    uv_pipe_init(set->loop, &input->pipe, false);
    uv_pipe_open(&input->pipe, file);
    g_ptr_array_add(set->tasks, input);
}

static void acknowledge(void *item)
{
    const struct piece *piece = item;
    piece->set->held -= piece->size;
    piece->set->taken(piece->set->context, piece->sender, piece->size);
}

/* A terminal stays open, for its window size. */
static void close_if_finished(struct task_input *input)
{
    if (input->set->ended && input->writes == 0 && !input->is_terminal)
        g_ptr_array_remove_fast(input->set->tasks, input);
}

static void on_written(uv_write_t *request, int status G_GNUC_UNUSED)
{
    struct task_input *input = (struct task_input *)request->handle;
    g_rc_box_release_full(request->data, acknowledge);
    g_free(request);
    input->writes--;
    close_if_finished(input);
}

static void deliver(struct piece *piece)
{
    uv_buf_t buffer = uv_buf_init(piece->bytes, piece->size);
    EACH_ITEM (struct task_input, input, piece->set->tasks) {
        if (piece->rank != INPUT_FOR_ALL && piece->rank != input->rank)
            continue;
        uv_write_t *request = g_new(uv_write_t, 1);
        if (uv_write(request, (uv_stream_t *)&input->pipe, &buffer, 1, on_written) < 0) {
            g_free(request);
            continue;
        }
        request->data = g_rc_box_acquire(piece);
        input->writes++;
    }
    g_rc_box_release_full(piece, acknowledge);
}

void inputs_write(inputs *set, ProtobufCBinaryData data, uint32_t rank, stream *sender)
{
    struct piece *piece = g_rc_box_alloc(sizeof *piece + data.len);
    *piece = (struct piece){set, sender, rank, data.len};
    set->held += data.len;
    memcpy(piece->bytes, data.data, data.len);
    if (set->started)
        deliver(piece);
    else
        g_queue_push_tail(&set->early, piece);
}

bool inputs_are_full(const inputs *set)
{
    return set->held > MAX_WINDOWS * STREAM_INPUT_WINDOW;
}

void inputs_end(inputs *set)
{
    set->ended = true;
    for (guint i = set->tasks->len; set->started && i-- > 0;) {
        struct task_input *input = set->tasks->pdata[i];
        if (input->is_terminal)
            inputs_write(set, (ProtobufCBinaryData){1, (uint8_t[]){CEOF}}, input->rank, NULL);
        close_if_finished(input);
    }
}

void inputs_start(inputs *set)
{
    set->started = true;
    for (struct piece *piece; (piece = g_queue_pop_head(&set->early));)
        deliver(piece);
    if (set->ended)
        inputs_end(set);
}

void inputs_resize(inputs *set, const WindowSize *window)
{
    EACH_ITEM (struct task_input, input, set->tasks) {
        uv_os_fd_t terminal = -1;
        if (input->is_terminal && uv_fileno((uv_handle_t *)&input->pipe, &terminal) == 0)
            ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = window->rows, .ws_col = window->columns});
    }
}

void inputs_drop(inputs *set, uint32_t rank)
{
    for (guint i = set->tasks->len; i-- > 0;)
        if (((struct task_input *)set->tasks->pdata[i])->rank == rank)
            g_ptr_array_remove_index_fast(set->tasks, i);
}
