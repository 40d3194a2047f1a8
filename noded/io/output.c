#include "noded/io/output.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/base/each.h"

enum {
    HISTORY_BYTES = 64 << 10,
    LONGEST_HELD_LINE = 16 << 10,
    MOST_IN_A_PIPE = 1 << 20, /* a flush stops here, in case something is still writing */
};

struct outputs {
    uv_loop_t *loop;
    output_sink sink;
    void *context;
    GPtrArray *tasks;
    bool paused;
    GQueue history; /* packed Frames, as GBytes */
    size_t history_bytes;
    uint8_t buffer[STREAM_CHUNK_BYTES];
};

struct task_output {
    uv_poll_t watch;
    outputs *set;
    int file; /* -1 once it has ended */
    uint32_t rank;
    bool is_error;
    bool whole_lines;
    GByteArray *held; /* the start of a line */
};

outputs *outputs_new(uv_loop_t *loop, output_sink sink, void *context)
{
    outputs *set = g_new0(outputs, 1);
    set->loop = loop;
    set->sink = sink;
    set->context = context;
    set->tasks = g_ptr_array_new();
    return set;
}

static void remember(outputs *set, const Frame *frame)
{
    while (set->history_bytes > HISTORY_BYTES) {
        g_autoptr(GBytes) oldest = g_queue_pop_head(&set->history);
        set->history_bytes -= g_bytes_get_size(oldest);
    }
    GBytes *packed = pb_pack(frame);
    set->history_bytes += g_bytes_get_size(packed);
    g_queue_push_tail(&set->history, packed);
}

static void emit(const struct task_output *output, uint8_t *data, size_t size)
{
    Output message = OUTPUT__INIT;
    Frame frame = FRAME__INIT;
    if (size == 0)
        return;
    message.rank = output->rank;
    message.data = (ProtobufCBinaryData){size, data};
    PB_SET(&message, is_error, output->is_error);
    frame.output = &message;
    remember(output->set, &frame);
    output->set->sink(output->set->context, &frame);
}

static void emit_held(const struct task_output *output)
{
    emit(output, output->held->data, output->held->len);
    g_byte_array_set_size(output->held, 0);
}

static void end_output(struct task_output *output)
{
    emit_held(output);
    if (output->file < 0)
        return;
    uv_close((uv_handle_t *)&output->watch, NULL);
    close(g_steal_fd(&output->file));
}

/* Returns how much it has read. A terminal ends with an error, not with an empty read. */
static size_t read_once(struct task_output *output)
{
    uint8_t *buffer = output->set->buffer;
    size_t held = output->held->len;
    ssize_t size = output->file < 0 ? 0 : read(output->file, buffer + held, STREAM_CHUNK_BYTES - held);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            end_output(output);
        return 0;
    }
    if (held > 0)
        memcpy(buffer, output->held->data, held);
    size_t total = held + size;
    const uint8_t *newline = memrchr(buffer, '\n', total);
    size_t rest = newline ? (size_t)(buffer + total - newline - 1) : total;
    if (!output->whole_lines || rest > LONGEST_HELD_LINE)
        rest = 0;
    g_byte_array_append(g_byte_array_set_size(output->held, 0), buffer + total - rest, rest);
    emit(output, buffer, total - rest);
    return size;
}

static void on_readable(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    read_once((struct task_output *)watch);
}

static void watch_unless_paused(struct task_output *output)
{
    if (output->file >= 0)
        uv_poll_start(&output->watch, output->set->paused ? 0 : UV_READABLE, on_readable);
}

void outputs_add(outputs *set, int file, uint32_t rank, bool is_error, bool whole_lines)
{
    struct task_output *output = g_new(struct task_output, 1);
    *output = (struct task_output){.set = set, file, rank, is_error, whole_lines, g_byte_array_new()};
    uv_poll_init(set->loop, &output->watch, file);
    watch_unless_paused(output);
    g_ptr_array_add(set->tasks, output);
}

void outputs_pause(outputs *set, bool paused)
{
    if (paused == set->paused)
        return;
    set->paused = paused;
    EACH_ITEM (struct task_output, output, set->tasks)
        watch_unless_paused(output);
}

static void flush(struct task_output *output)
{
    for (size_t total = 0, size = 1; size > 0 && total < MOST_IN_A_PIPE; total += size)
        size = read_once(output);
    emit_held(output);
}

void outputs_flush(outputs *set, uint32_t rank)
{
    EACH_ITEM (struct task_output, output, set->tasks)
        if (output->rank == rank)
            flush(output);
}

void outputs_close(outputs *set)
{
    EACH_ITEM (struct task_output, output, set->tasks) {
        flush(output);
        end_output(output);
    }
}

void outputs_replay(const outputs *set, stream *link)
{
    g_autoptr(arena) pool = arena_new();
    for (const GList *item = set->history.head; item; item = item->next)
        stream_send(link, pb_unpack(pool, &frame__descriptor, pb_bytes(item->data), NULL));
}
