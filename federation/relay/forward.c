/* Each side is read only while its last chunk is not being written, so back-pressure passes straight through. */
#include "federation/relay/forward.h"

#include <time.h>

#include "common/daemon/log.h"
#include "common/wire/wire.h"

enum {
    CHUNK_BYTES = 64 << 10,
    MAX_UNAUTHENTICATED = 1024,
    MAX_JOINED = 16384,
    JOINING_MS = 20000,
    TCP_KEEPALIVE_SECONDS = 60,
};

struct side {
    uv_tcp_t socket;
    struct side *other;
    uv_write_t write; /* of this side's chunk, to the other */
    char *chunk;
    uv_shutdown_t shutdown;
};

struct relayed_stream {
    struct forwarder *forwarder;
    GQueue *queue; /* NULL once it is closed */
    GList queue_link;
    unsigned references; /* its handles and its look-up */
    unsigned finished_sides;
    struct side caller;
    struct side onward;
    uv_timer_t deadline;
    uv_getaddrinfo_t lookup;
    uv_connect_t connect;
    GByteArray *opening; /* what has been read before the two are joined */
};

static void release(struct relayed_stream *stream)
{
    if (--stream->references > 0)
        return;
    g_free(stream->caller.chunk);
    g_free(stream->onward.chunk);
    g_byte_array_unref(stream->opening);
    g_free(stream);
}

static void on_closed(uv_handle_t *handle)
{
    release(handle->data);
}

static void close_stream(struct relayed_stream *stream)
{
    if (!stream->queue)
        return;
    g_queue_unlink(g_steal_pointer(&stream->queue), &stream->queue_link);
    uv_close((uv_handle_t *)&stream->caller.socket, on_closed);
    uv_close((uv_handle_t *)&stream->onward.socket, on_closed);
    uv_close((uv_handle_t *)&stream->deadline, on_closed);
}

static void give_up(struct relayed_stream *stream, const char *reason)
{
    if (stream->queue)
        log_info("could not relay a stream: %s", reason);
    close_stream(stream);
}

static void start_reading(struct side *side);

static void on_written(uv_write_t *write, int status)
{
    struct side *side = write->data;
    struct relayed_stream *stream = side->socket.data;

    g_clear_pointer(&side->chunk, g_free);
    if (status < 0)
        close_stream(stream);
    else if (stream->queue)
        start_reading(side);
}

static void forward(struct side *side, uv_buf_t bytes)
{
    uv_read_stop((uv_stream_t *)&side->socket);
    side->write.data = side;
    if (uv_write(&side->write, (uv_stream_t *)&side->other->socket, &bytes, 1, on_written) < 0)
        close_stream(side->socket.data);
}

static void on_shut_down(uv_shutdown_t *shutdown, int status)
{
    struct relayed_stream *stream = shutdown->handle->data;

    if (status < 0 || ++stream->finished_sides == 2)
        close_stream(stream);
}

static void offer_chunk(uv_handle_t *socket, size_t suggested G_GNUC_UNUSED, uv_buf_t *buffer)
{
    struct side *side = (struct side *)socket;

    if (!side->chunk)
        side->chunk = g_malloc(CHUNK_BYTES);
    *buffer = uv_buf_init(side->chunk, CHUNK_BYTES);
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    struct side *side = (struct side *)socket;

    if (size > 0)
        forward(side, uv_buf_init(buffer->base, size));
    else if (size < 0 &&
             (size != UV_EOF || uv_shutdown(&side->shutdown, (uv_stream_t *)&side->other->socket, on_shut_down) < 0))
        close_stream(socket->data);
}

static void start_reading(struct side *side)
{
    uv_read_start((uv_stream_t *)&side->socket, offer_chunk, on_read);
}

static void on_connected(uv_connect_t *connect, int status)
{
    struct relayed_stream *stream = connect->handle->data;

    if (status < 0 || !stream->queue) {
        give_up(stream, uv_strerror(status));
        return;
    }
    uv_timer_stop(&stream->deadline);
    start_reading(&stream->onward);
    forward(&stream->caller, uv_buf_init((char *)stream->opening->data, stream->opening->len));
}

static void on_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *found)
{
    struct relayed_stream *stream = lookup->data;

    if (status == 0 && stream->queue)
        status = uv_tcp_connect(&stream->connect, &stream->onward.socket, found->ai_addr, on_connected);
    if (status < 0)
        give_up(stream, uv_strerror(status));
    uv_freeaddrinfo(found);
    release(stream);
}

static bool dial(struct relayed_stream *stream, const Destination *next, GError **err)
{
    g_autofree char *service = g_strdup_printf("%u", next->port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};

    if (stream->forwarder->joined.length >= MAX_JOINED)
        return error_set(err, ERR__RATE_LIMIT, "there are already %d", MAX_JOINED);
    if (uv_getaddrinfo(stream->deadline.loop, &stream->lookup, on_resolved, next->host, service, &hints) < 0)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a host name", next->host);
    stream->references++;
    uv_read_stop((uv_stream_t *)&stream->caller.socket);
    g_queue_unlink(stream->queue, &stream->queue_link);
    stream->queue = &stream->forwarder->joined;
    g_queue_push_tail_link(stream->queue, &stream->queue_link);
    return true;
}

static bool take_ticket(struct relayed_stream *stream, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    GByteArray *opening = stream->opening;
    struct wire_header header;
    bool pass_on = false;

    if (opening->len < WIRE_HEADER_BYTES)
        return true;
    if (!wire_parse_header(opening->data, &header, NULL) || header.kind != WIRE_TICKET)
        return error_set(err, ERR__CREDENTIAL, "it has no ticket");
    if (opening->len < WIRE_HEADER_BYTES + header.size)
        return true;

    const ProtobufCBinaryData packed = {header.size, opening->data + WIRE_HEADER_BYTES};
    g_autoptr(peers) trusted = router_peers(stream->forwarder->routes);
    const struct ticket_authority authority = {router_keyring(stream->forwarder->routes), trusted};
    const Destination *next = ticket_follow(&authority, pool, packed, time(NULL), &pass_on, err);
    if (!pass_on)
        g_byte_array_remove_range(opening, 0, WIRE_HEADER_BYTES + header.size);
    return next && dial(stream, next, err);
}

static void on_opening(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    struct relayed_stream *stream = socket->data;
    g_autoptr(GError) err = NULL;

    if (size < 0) {
        close_stream(stream);
        return;
    }
    g_byte_array_append(stream->opening, (uint8_t *)buffer->base, size);
    if (!take_ticket(stream, &err))
        give_up(stream, err->message);
}

static void on_late(uv_timer_t *deadline)
{
    give_up(deadline->data, "it took too long to set up");
}

static void side_init(struct relayed_stream *stream, uv_loop_t *loop, struct side *side, struct side *other)
{
    uv_tcp_init(loop, &side->socket);
    uv_tcp_nodelay(&side->socket, true);
    uv_tcp_keepalive(&side->socket, true, TCP_KEEPALIVE_SECONDS);
    side->socket.data = stream;
    side->other = other;
}

void forwarder_accept(struct forwarder *forwarder, uv_stream_t *listener)
{
    struct relayed_stream *stream = g_new0(struct relayed_stream, 1);

    if (forwarder->unauthenticated.length >= MAX_UNAUTHENTICATED)
        close_stream(forwarder->unauthenticated.head->data);
    stream->forwarder = forwarder;
    stream->queue = &forwarder->unauthenticated;
    stream->references = 3;
    stream->opening = g_byte_array_new();
    side_init(stream, listener->loop, &stream->caller, &stream->onward);
    side_init(stream, listener->loop, &stream->onward, &stream->caller);
    uv_timer_init(listener->loop, &stream->deadline);
    stream->deadline.data = stream->lookup.data = stream->queue_link.data = stream;
    g_queue_push_tail_link(stream->queue, &stream->queue_link);

    uv_timer_start(&stream->deadline, on_late, JOINING_MS, 0);
    if (uv_accept(listener, (uv_stream_t *)&stream->caller.socket) < 0 ||
        uv_read_start((uv_stream_t *)&stream->caller.socket, offer_chunk, on_opening) < 0)
        close_stream(stream);
}

void forwarder_close_all(struct forwarder *forwarder)
{
    while (forwarder->unauthenticated.head)
        close_stream(forwarder->unauthenticated.head->data);
    while (forwarder->joined.head)
        close_stream(forwarder->joined.head->data);
}
