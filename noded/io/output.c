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
    GPtrArray *outlets;
    bool paused;
    GQueue history; /* packed Frames, as GBytes */
    size_t history_bytes;
    uint8_t buffer[STREAM_CHUNK_BYTES];
};

struct outlet {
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
    set->outlets = g_ptr_array_new();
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

static void emit(const struct outlet *outlet, uint8_t *data, size_t size)
{
    Output output = OUTPUT__INIT;
    Frame frame = FRAME__INIT;
    if (size == 0)
        return;
    output.rank = outlet->rank;
    output.data = (ProtobufCBinaryData){size, data};
    PB_SET(&output, is_error, outlet->is_error);
    frame.output = &output;
    remember(outlet->set, &frame);
    outlet->set->sink(outlet->set->context, &frame);
}

static void emit_held(const struct outlet *outlet)
{
    emit(outlet, outlet->held->data, outlet->held->len);
    g_byte_array_set_size(outlet->held, 0);
}

static void end_outlet(struct outlet *outlet)
{
    emit_held(outlet);
    if (outlet->file < 0)
        return;
    uv_close((uv_handle_t *)&outlet->watch, NULL);
    close(g_steal_fd(&outlet->file));
}

/* Returns how much it has read. A terminal ends with an error, not with an empty read. */
static size_t read_once(struct outlet *outlet)
{
    uint8_t *buffer = outlet->set->buffer;
    size_t held = outlet->held->len;
    ssize_t size = outlet->file < 0 ? 0 : read(outlet->file, buffer + held, STREAM_CHUNK_BYTES - held);
    if (size <= 0) {
        if (size == 0 || errno != EAGAIN)
            end_outlet(outlet);
        return 0;
    }
    if (held > 0)
        memcpy(buffer, outlet->held->data, held);
    size_t total = held + size;
    const uint8_t *newline = memrchr(buffer, '\n', total);
    size_t rest = newline ? (size_t)(buffer + total - newline - 1) : total;
    if (!outlet->whole_lines || rest > LONGEST_HELD_LINE)
        rest = 0;
    g_byte_array_append(g_byte_array_set_size(outlet->held, 0), buffer + total - rest, rest);
    emit(outlet, buffer, total - rest);
    return size;
}

static void on_readable(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready G_GNUC_UNUSED)
{
    read_once((struct outlet *)watch);
}

static void watch_unless_paused(struct outlet *outlet)
{
    if (outlet->file >= 0)
        uv_poll_start(&outlet->watch, outlet->set->paused ? 0 : UV_READABLE, on_readable);
}

void outputs_add(outputs *set, int file, uint32_t rank, bool is_error, bool whole_lines)
{
    struct outlet *outlet = g_new(struct outlet, 1);
    *outlet = (struct outlet){.set = set, file, rank, is_error, whole_lines, g_byte_array_new()};
    uv_poll_init(set->loop, &outlet->watch, file);
    watch_unless_paused(outlet);
    g_ptr_array_add(set->outlets, outlet);
}

void outputs_pause(outputs *set, bool paused)
{
    if (paused == set->paused)
        return;
    set->paused = paused;
    EACH_ITEM (struct outlet, outlet, set->outlets)
        watch_unless_paused(outlet);
}

static void flush(struct outlet *outlet)
{
    for (size_t total = 0, size = 1; size > 0 && total < MOST_IN_A_PIPE; total += size)
        size = read_once(outlet);
    emit_held(outlet);
}

void outputs_flush(outputs *set, uint32_t rank)
{
    EACH_ITEM (struct outlet, outlet, set->outlets)
        if (outlet->rank == rank)
            flush(outlet);
}

void outputs_close(outputs *set)
{
    EACH_ITEM (struct outlet, outlet, set->outlets) {
        flush(outlet);
        end_outlet(outlet);
    }
}

void outputs_replay(const outputs *set, stream *link)
{
    g_autoptr(arena) pool = arena_new();
    for (const GList *item = set->history.head; item; item = item->next)
        stream_send(link, pb_unpack(pool, &frame__descriptor, pb_bytes(item->data), NULL));
}
