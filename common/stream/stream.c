/* A connected stream. On the wire: a salt, an empty record that proves the key, then a record for each frame.
 * A record is a 32-bit length, that many sealed bytes and a tag. */
#include "common/stream/stream.h"

#include <arpa/inet.h>
#include <string.h>

#include "common/base/limits.h"
#include "common/stream/private.h"

enum {
    LENGTH_BYTES = sizeof(uint32_t),
    READ_BYTES = 4 * STREAM_CHUNK_BYTES,
    HANDSHAKE_READ_BYTES = 256,
    CONGESTED_BYTES = 4 * STREAM_CHUNK_BYTES,
    MAX_FRAME_BYTES = 8 * MAX_MESSAGE_BYTES, /* a Gather of a large MPI job */
    KEEPALIVE_SECONDS = 60,
};

struct chunk {
    uv_write_t request;
    size_t size;
    uint8_t bytes[];
};

static bool is_closed(const stream *link)
{
    return uv_is_closing((const uv_handle_t *)&link->socket);
}

void stream_end(stream *link, const GError *why)
{
    if (link->ended || is_closed(link))
        return;
    link->ended = true;
    uv_read_stop((uv_stream_t *)&link->socket);
    link->handler.ended(link->handler.context, link, why);
}

static void fail(stream *link, const char *reason)
{
    g_autoptr(GError) why = NULL;
    error_set(&why, ERR__UNREACHABLE, "the connection failed: %s", reason);
    stream_end(link, why);
}

static struct chunk *chunk_new(stream *link, size_t size)
{
    struct chunk *chunk = g_malloc(sizeof *chunk + size);
    chunk->size = size;
    link->unsent += size;
    link->congested |= link->unsent > CONGESTED_BYTES;
    return chunk;
}

/* A failure to write is left for the reading side to report, after whatever the peer had still sent. */
static void on_written(uv_write_t *request, int status G_GNUC_UNUSED)
{
    stream *link = request->handle->data;
    link->unsent -= ((struct chunk *)request)->size;
    g_free(request);
    if (!link->congested || link->unsent > CONGESTED_BYTES / 2 || is_closed(link))
        return;
    link->congested = false;
    if (link->handler.drained && link->proven)
        link->handler.drained(link->handler.context, link);
}

static void transmit(stream *link, struct chunk *chunk)
{
    uv_buf_t buffer = uv_buf_init((char *)chunk->bytes, chunk->size);
    if (uv_write(&chunk->request, (uv_stream_t *)&link->socket, &buffer, 1, on_written) == 0)
        return;
    link->unsent -= chunk->size;
    g_free(chunk);
}

static struct chunk *record_new(stream *link, size_t size)
{
    struct chunk *record = chunk_new(link, LENGTH_BYTES + size + SEAL_TAG_BYTES);
    uint32_t length = htonl(size);
    memcpy(record->bytes, &length, LENGTH_BYTES);
    return record;
}

static void seal_and_transmit(stream *link, struct chunk *record)
{
    seal_close(&link->sending, record->bytes + LENGTH_BYTES, record->size - LENGTH_BYTES - SEAL_TAG_BYTES);
    transmit(link, record);
}

void stream_send(stream *link, const Frame *frame)
{
    struct chunk *record = record_new(link, frame__get_packed_size(frame));
    frame__pack(frame, record->bytes + LENGTH_BYTES);
    if (link->keyed)
        seal_and_transmit(link, record);
    else
        g_queue_push_tail(&link->waiting, record);
}

void stream_finish(stream *link)
{
    link->finishing = true;
    if (link->keyed)
        uv_shutdown(&link->shutdown, (uv_stream_t *)&link->socket, NULL);
}

/* Each take function returns how many of the bytes it has used, which is none if it needs more. */
static size_t take_salt(stream *link, const uint8_t *bytes, size_t size)
{
    if (size < SEAL_SALT_BYTES)
        return 0;
    if (memcmp(bytes, link->salt, SEAL_SALT_BYTES) == 0) {
        fail(link, "the peer echoes what it is sent");
        return 0;
    }
    seal_start(&link->sending, link->key, link->salt, bytes);
    seal_start(&link->receiving, link->key, bytes, link->salt);
    link->keyed = true;
    seal_and_transmit(link, record_new(link, 0));
    for (struct chunk *record; (record = g_queue_pop_head(&link->waiting));)
        seal_and_transmit(link, record);
    if (link->finishing)
        stream_finish(link);
    return SEAL_SALT_BYTES;
}

/* The command reports the error and hangs up, which the node takes as it would any other loss of it. */
static void refuse(stream *link, const GError *unknown)
{
    End end = END__INIT;
    end.error = unknown->message;
    link->has_refused = true;
    STREAM_SEND(link, .end = &end);
    stream_finish(link);
}

static void deliver(stream *link, const uint8_t *bytes, size_t size)
{
    Frame *frame = frame__unpack(NULL, size, bytes);
    g_autoptr(GError) unknown = NULL;
    if (!frame)
        fail(link, "the peer sent a malformed frame");
    else if (link->is_node && !link->has_refused && !pb_check_known(frame, &unknown))
        refuse(link, unknown);
    else if (!link->has_refused)
        link->handler.receive(link->handler.context, link, frame);
    frame__free_unpacked(frame, NULL);
}

static size_t take_record(stream *link, uint8_t *bytes, size_t size)
{
    uint32_t length = 0;
    if (size < LENGTH_BYTES)
        return 0;
    memcpy(&length, bytes, LENGTH_BYTES);
    length = ntohl(length);
    bool fits = length <= (link->proven ? MAX_FRAME_BYTES : 0);
    if (fits && size < LENGTH_BYTES + length + SEAL_TAG_BYTES)
        return 0;
    if (!fits || !seal_open(&link->receiving, bytes + LENGTH_BYTES, length))
        fail(link, link->proven ? "a frame is damaged or too large" : "the peer does not have the step's key");
    else if (link->proven)
        deliver(link, bytes + LENGTH_BYTES, length);
    else
        link->proven = true;
    return LENGTH_BYTES + length + SEAL_TAG_BYTES;
}

static void take_incoming(stream *link)
{
    size_t used = 0;
    for (size_t taken = 1; taken > 0 && !link->ended && !is_closed(link); used += taken) {
        uint8_t *bytes = link->incoming->data + used;
        taken =
            link->keyed ? take_record(link, bytes, link->filled - used) : take_salt(link, bytes, link->filled - used);
    }
    if (link->ended || used == 0)
        return;
    link->filled -= used;
    memmove(link->incoming->data, link->incoming->data + used, link->filled);
}

/* Room grows with use, so that thousands of quiet streams cost little. */
static void offer_room(uv_handle_t *socket, size_t suggested G_GNUC_UNUSED, uv_buf_t *buffer)
{
    stream *link = socket->data;
    size_t wanted = link->filled + CLAMP(link->filled, HANDSHAKE_READ_BYTES, READ_BYTES);
    if (link->incoming->len < wanted)
        g_byte_array_set_size(link->incoming, wanted);
    *buffer = uv_buf_init((char *)link->incoming->data + link->filled, link->incoming->len - link->filled);
}

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *buffer G_GNUC_UNUSED)
{
    stream *link = socket->data;
    if (size >= 0) {
        link->filled += size;
        take_incoming(link);
    } else if (size == UV_EOF && link->proven) {
        stream_end(link, NULL);
    } else {
        fail(link, uv_strerror((int)size));
    }
}

stream *stream_new(uv_loop_t *loop, const uint8_t *key, struct stream_handler handler)
{
    stream *link = g_new0(stream, 1);
    uv_tcp_init(loop, &link->socket);
    link->socket.data = link;
    link->handler = handler;
    link->incoming = g_byte_array_new();
    memcpy(link->key, key, sizeof link->key);
    seal_fill_random(link->salt, sizeof link->salt);
    return link;
}

void stream_show_ticket(stream *link, GBytes *ticket)
{
    struct chunk *chunk = chunk_new(link, g_bytes_get_size(ticket));
    memcpy(chunk->bytes, g_bytes_get_data(ticket, NULL), chunk->size);
    transmit(link, chunk);
}

void stream_begin(stream *link)
{
    struct chunk *salt = chunk_new(link, sizeof link->salt);
    memcpy(salt->bytes, link->salt, sizeof link->salt);
    uv_tcp_nodelay(&link->socket, true);
    uv_tcp_keepalive(&link->socket, true, KEEPALIVE_SECONDS);
    transmit(link, salt);
    stream_pause(link, link->paused);
}

void stream_set_context(stream *link, void *context)
{
    link->handler.context = context;
}

bool stream_is_congested(const stream *link)
{
    return link->congested;
}

void stream_pause(stream *link, bool paused)
{
    link->paused = paused;
    if (paused)
        uv_read_stop((uv_stream_t *)&link->socket);
    else if (!link->dialer && !link->ended)
        uv_read_start((uv_stream_t *)&link->socket, offer_room, on_read);
}

static void on_closed(uv_handle_t *socket)
{
    stream *link = socket->data;
    g_queue_clear_full(&link->waiting, g_free);
    g_byte_array_unref(link->incoming);
    g_free(link);
}

void stream_close(stream *link)
{
    g_clear_pointer(&link->dialer, dialer_abandon);
    uv_close((uv_handle_t *)&link->socket, on_closed);
}
