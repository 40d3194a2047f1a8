/* Each side is read only while its last chunk is not being written, so back-pressure passes straight through. */
#include "federation/relay/forward.h"

#include <time.h>

#include "common/daemon/log.h"
#include "common/wire/wire.h"

enum {
    CHUNK_BYTES = 64 << 10,
    MAX_STRANGERS = 1024,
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

struct splice {
    struct splices *all;
    GQueue *queue; /* NULL once it is closed */
    GList place;
    unsigned holders; /* its handles and its look-up */
    unsigned finished_sides;
    struct side caller;
    struct side onward;
    uv_timer_t deadline;
    uv_getaddrinfo_t lookup;
    uv_connect_t connect;
    GByteArray *opening; /* what has been read before the two are joined */
};

static void release(struct splice *splice)
{
    if (--splice->holders > 0)
        return;
    g_free(splice->caller.chunk);
    g_free(splice->onward.chunk);
    g_byte_array_unref(splice->opening);
    g_free(splice);
}

static void on_closed(uv_handle_t *handle)
{
    release(handle->data);
}

static void splice_close(struct splice *splice)
{
    if (!splice->queue)
        return;
    g_queue_unlink(g_steal_pointer(&splice->queue), &splice->place);
    uv_close((uv_handle_t *)&splice->caller.socket, on_closed);
    uv_close((uv_handle_t *)&splice->onward.socket, on_closed);
    uv_close((uv_handle_t *)&splice->deadline, on_closed);
}

static void give_up(struct splice *splice, const char *reason)
{
    if (splice->queue)
        log_info("could not relay a stream: %s", reason);
    splice_close(splice);
}

static void start_reading(struct side *side);

static void on_written(uv_write_t *write, int status)
{
    struct side *side = write->data;
    struct splice *splice = side->socket.data;

    g_clear_pointer(&side->chunk, g_free);
    if (status < 0)
        splice_close(splice);
    else if (splice->queue)
        start_reading(side);
}

static void forward(struct side *side, uv_buf_t bytes)
{
    uv_read_stop((uv_stream_t *)&side->socket);
    side->write.data = side;
    if (uv_write(&side->write, (uv_stream_t *)&side->other->socket, &bytes, 1, on_written) < 0)
        splice_close(side->socket.data);
}

static void on_shut_down(uv_shutdown_t *shutdown, int status)
{
    struct splice *splice = shutdown->handle->data;

    if (status < 0 || ++splice->finished_sides == 2)
        splice_close(splice);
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
        splice_close(socket->data);
}

static void start_reading(struct side *side)
{
    uv_read_start((uv_stream_t *)&side->socket, offer_chunk, on_read);
}

static void on_connected(uv_connect_t *connect, int status)
{
    struct splice *splice = connect->handle->data;

    if (status < 0 || !splice->queue) {
        give_up(splice, uv_strerror(status));
        return;
    }
    uv_timer_stop(&splice->deadline);
    start_reading(&splice->onward);
    forward(&splice->caller, uv_buf_init((char *)splice->opening->data, splice->opening->len));
}

static void on_resolved(uv_getaddrinfo_t *lookup, int status, struct addrinfo *found)
{
    struct splice *splice = lookup->data;

    if (status == 0 && splice->queue)
        status = uv_tcp_connect(&splice->connect, &splice->onward.socket, found->ai_addr, on_connected);
    if (status < 0)
        give_up(splice, uv_strerror(status));
    uv_freeaddrinfo(found);
    release(splice);
}

static bool dial(struct splice *splice, const Destination *next, GError **err)
{
    g_autofree char *service = g_strdup_printf("%u", next->port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};

    if (splice->all->joined.length >= MAX_JOINED)
        return error_set(err, ERR__RATE_LIMIT, "there are already %d", MAX_JOINED);
    if (uv_getaddrinfo(splice->deadline.loop, &splice->lookup, on_resolved, next->host, service, &hints) < 0)
        return error_set(err, ERR__BAD_INPUT, "\"%s\" is not a host name", next->host);
    splice->holders++;
    uv_read_stop((uv_stream_t *)&splice->caller.socket);
    g_queue_unlink(splice->queue, &splice->place);
    splice->queue = &splice->all->joined;
    g_queue_push_tail_link(splice->queue, &splice->place);
    return true;
}

static bool take_ticket(struct splice *splice, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    GByteArray *opening = splice->opening;
    struct wire_header header;
    bool pass_on = false;

    if (opening->len < WIRE_HEADER_BYTES)
        return true;
    if (!wire_parse_header(opening->data, &header, NULL) || header.kind != WIRE_TICKET)
        return error_set(err, ERR__CREDENTIAL, "it has no ticket");
    if (opening->len < WIRE_HEADER_BYTES + header.size)
        return true;

    const ProtobufCBinaryData packed = {header.size, opening->data + WIRE_HEADER_BYTES};
    const Destination *next = ticket_follow(&splice->all->office, pool, packed, time(NULL), &pass_on, err);
    if (!pass_on)
        g_byte_array_remove_range(opening, 0, WIRE_HEADER_BYTES + header.size);
    return next && dial(splice, next, err);
}

static void on_opening(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer)
{
    struct splice *splice = socket->data;
    g_autoptr(GError) err = NULL;

    if (size < 0) {
        splice_close(splice);
        return;
    }
    g_byte_array_append(splice->opening, (uint8_t *)buffer->base, size);
    if (!take_ticket(splice, &err))
        give_up(splice, err->message);
}

static void on_late(uv_timer_t *deadline)
{
    give_up(deadline->data, "it took too long to set up");
}

static void side_init(struct splice *splice, uv_loop_t *loop, struct side *side, struct side *other)
{
    uv_tcp_init(loop, &side->socket);
    uv_tcp_nodelay(&side->socket, true);
    uv_tcp_keepalive(&side->socket, true, TCP_KEEPALIVE_SECONDS);
    side->socket.data = splice;
    side->other = other;
}

void splice_accept(struct splices *all, uv_stream_t *listener)
{
    struct splice *splice = g_new0(struct splice, 1);

    if (all->strangers.length >= MAX_STRANGERS)
        splice_close(all->strangers.head->data);
    splice->all = all;
    splice->queue = &all->strangers;
    splice->holders = 3;
    splice->opening = g_byte_array_new();
    side_init(splice, listener->loop, &splice->caller, &splice->onward);
    side_init(splice, listener->loop, &splice->onward, &splice->caller);
    uv_timer_init(listener->loop, &splice->deadline);
    splice->deadline.data = splice->lookup.data = splice->place.data = splice;
    g_queue_push_tail_link(splice->queue, &splice->place);

    uv_timer_start(&splice->deadline, on_late, JOINING_MS, 0);
    if (uv_accept(listener, (uv_stream_t *)&splice->caller.socket) < 0 ||
        uv_read_start((uv_stream_t *)&splice->caller.socket, offer_chunk, on_opening) < 0)
        splice_close(splice);
}

void splice_close_all(struct splices *all)
{
    while (all->strangers.head)
        splice_close(all->strangers.head->data);
    while (all->joined.head)
        splice_close(all->joined.head->data);
}
