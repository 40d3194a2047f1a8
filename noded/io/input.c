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
    GPtrArray *inlets;
    GQueue early; /* struct piece */
    size_t held;  /* bytes that a task has yet to take */
    bool started;
    bool ended;
};

struct inlet {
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

static void inlet_close(void *inlet)
{
    uv_close(inlet, (uv_close_cb)g_free);
}

inputs *inputs_new(uv_loop_t *loop, input_receipt taken, void *context)
{
    inputs *set = g_new(inputs, 1);
    *set = (inputs){loop, taken, context, g_ptr_array_new_with_free_func(inlet_close)};
    return set;
}

void inputs_add(inputs *set, int file, uint32_t rank, bool is_terminal)
{
    struct inlet *inlet = g_new(struct inlet, 1);
    *inlet = (struct inlet){.set = set, .rank = rank, .is_terminal = is_terminal};
    uv_pipe_init(set->loop, &inlet->pipe, false);
    uv_pipe_open(&inlet->pipe, file);
    g_ptr_array_add(set->inlets, inlet);
}

static void acknowledge(void *item)
{
    const struct piece *piece = item;
    piece->set->held -= piece->size;
    piece->set->taken(piece->set->context, piece->sender, piece->size);
}

/* A terminal stays open, for its window size. */
static void close_if_finished(struct inlet *inlet)
{
    if (inlet->set->ended && inlet->writes == 0 && !inlet->is_terminal)
        g_ptr_array_remove_fast(inlet->set->inlets, inlet);
}

static void on_written(uv_write_t *request, int status G_GNUC_UNUSED)
{
    struct inlet *inlet = (struct inlet *)request->handle;
    g_rc_box_release_full(request->data, acknowledge);
    g_free(request);
    inlet->writes--;
    close_if_finished(inlet);
}

static void deliver(struct piece *piece)
{
    uv_buf_t buffer = uv_buf_init(piece->bytes, piece->size);
    EACH_ITEM (struct inlet, inlet, piece->set->inlets) {
        if (piece->rank != INPUT_FOR_ALL && piece->rank != inlet->rank)
            continue;
        uv_write_t *request = g_new(uv_write_t, 1);
        if (uv_write(request, (uv_stream_t *)&inlet->pipe, &buffer, 1, on_written) < 0) {
            g_free(request);
            continue;
        }
        request->data = g_rc_box_acquire(piece);
        inlet->writes++;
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
    for (guint i = set->inlets->len; set->started && i-- > 0;) {
        struct inlet *inlet = set->inlets->pdata[i];
        if (inlet->is_terminal)
            inputs_write(set, (ProtobufCBinaryData){1, (uint8_t[]){CEOF}}, inlet->rank, NULL);
        close_if_finished(inlet);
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
    EACH_ITEM (struct inlet, inlet, set->inlets) {
        uv_os_fd_t terminal = -1;
        if (inlet->is_terminal && uv_fileno((uv_handle_t *)&inlet->pipe, &terminal) == 0)
            ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_row = window->rows, .ws_col = window->columns});
    }
}

void inputs_drop(inputs *set, uint32_t rank)
{
    for (guint i = set->inlets->len; i-- > 0;)
        if (((struct inlet *)set->inlets->pdata[i])->rank == rank)
            g_ptr_array_remove_index_fast(set->inlets, i);
}
