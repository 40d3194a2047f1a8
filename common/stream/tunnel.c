#include "common/stream/tunnel.h"

#include <string.h>

#include "common/base/each.h"

/* A socket is cut off when the set falls this far behind, since waiting for it would hold up the whole stream. */
enum {
    MAX_BACKLOG_BYTES = 64 << 20
};

struct tunnels {
    uv_loop_t *loop;
    stream *link;
    tunnel_opener opener;
    void *context;
    GHashTable *ends; /* by number */
    uint32_t last_number;
    char buffer[STREAM_CHUNK_BYTES];
};

struct tunnel_end {
    uv_pipe_t socket;
    tunnels *set;
    uint32_t number;
};

static void close_end(void *end)
{
    uv_close(end, (uv_close_cb)g_free);
}

static void send_message(tunnels *set, uint32_t number, size_t size, bool closed)
{
    Tunnel message = TUNNEL__INIT;
    message.number = number;
    PB_SET(&message, data, ((ProtobufCBinaryData){size, (uint8_t *)set->buffer}));
    PB_SET(&message, closed, closed);
    STREAM_SEND(set->link, .tunnel = &message);
}

static void hang_up(tunnels *set, uint32_t number)
{
    send_message(set, number, 0, true);
    g_hash_table_remove(set->ends, GUINT_TO_POINTER(number));
}

static void offer_buffer(uv_handle_t *socket, size_t suggested G_GNUC_UNUSED, uv_buf_t *buffer)
{
    *buffer = uv_buf_init(((struct tunnel_end *)socket)->set->buffer, STREAM_CHUNK_BYTES);
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer G_GNUC_UNUSED)
{
    struct tunnel_end *end = (struct tunnel_end *)socket;
    if (size < 0) {
        hang_up(end->set, end->number);
        return;
    }
    send_message(end->set, end->number, size, false);
    if (stream_is_congested(end->set->link))
        uv_read_stop(socket);
}

static void add_end(tunnels *set, uint32_t number, int descriptor)
{
    struct tunnel_end *end = g_new(struct tunnel_end, 1);
    *end = (struct tunnel_end){.set = set, .number = number};
    uv_pipe_init(set->loop, &end->socket, false);
    g_hash_table_insert(set->ends, GUINT_TO_POINTER(number), end);
    if (descriptor < 0 || uv_pipe_open(&end->socket, descriptor) < 0 ||
        uv_read_start((uv_stream_t *)&end->socket, offer_buffer, on_read) < 0)
        hang_up(set, number);
}

void tunnels_add(tunnels *set, int descriptor)
{
    send_message(set, ++set->last_number, 0, false);
    add_end(set, set->last_number, descriptor);
}

static void on_written(uv_write_t *request, int status G_GNUC_UNUSED)
{
    g_free(request);
}

static size_t backlog(const tunnels *set)
{
    size_t bytes = 0;
    EACH_VALUE (const struct tunnel_end, end, set->ends)
        bytes += uv_stream_get_write_queue_size((const uv_stream_t *)&end->socket);
    return bytes;
}

static bool write_to(struct tunnel_end *end, ProtobufCBinaryData data)
{
    uv_stream_t *socket = (uv_stream_t *)&end->socket;
    uv_write_t *request = g_malloc(sizeof *request + data.len);
    uv_buf_t buffer = uv_buf_init(memcpy(request + 1, data.data, data.len), data.len);
    if (backlog(end->set) < MAX_BACKLOG_BYTES && uv_write(request, socket, &buffer, 1, on_written) == 0)
        return true;
    g_free(request);
    return false;
}

void tunnels_receive(tunnels *set, const Tunnel *message)
{
    if (set->opener && message->number > set->last_number) {
        set->last_number = message->number;
        add_end(set, message->number, set->opener(set->context));
    }
    struct tunnel_end *end = g_hash_table_lookup(set->ends, GUINT_TO_POINTER(message->number));
    if (end && message->closed)
        g_hash_table_remove(set->ends, GUINT_TO_POINTER(message->number));
    else if (end && message->data.len > 0 && !write_to(end, message->data))
        hang_up(set, message->number);
}

void tunnels_resume(tunnels *set)
{
    EACH_VALUE (struct tunnel_end, end, set->ends)
        uv_read_start((uv_stream_t *)&end->socket, offer_buffer, on_read);
}

tunnels *tunnels_new(uv_loop_t *loop, stream *link, tunnel_opener opener, void *context)
{
    tunnels *set = g_new0(tunnels, 1);
    set->loop = loop;
    set->link = link;
    set->opener = opener;
    set->context = context;
    set->ends = g_hash_table_new_full(NULL, NULL, NULL, close_end);
    return set;
}

void tunnels_free(tunnels *set)
{
    g_hash_table_unref(set->ends);
    g_free(set);
}
