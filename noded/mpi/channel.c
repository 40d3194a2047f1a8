#include "noded/mpi/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/stream/stream.h"

struct channel {
    uv_poll_t watch;
    int socket; /* -1 once closed */
    size_t limit;
    GByteArray *arrived;
    GByteArray *unsent;
    channel_reader *reader;
    void *context;
};

void channel_close(channel *link)
{
    if (link->socket < 0)
        return;
    uv_close((uv_handle_t *)&link->watch, NULL);
    close(g_steal_fd(&link->socket));
}

void channel_catch_up(channel *link)
{
    uint8_t chunk[STREAM_CHUNK_BYTES];
    if (link->socket < 0)
        return;
    ssize_t size = recv(link->socket, chunk, sizeof chunk, MSG_DONTWAIT);
    bool hung_up = size == 0 || (size < 0 && errno != EAGAIN);
    GByteArray *arrived = g_byte_array_append(link->arrived, chunk, MAX(size, 0));
    size_t used = 0;
    for (size_t taken = 1; taken > 0 && used < arrived->len; used += taken)
        taken = link->reader(link->context, arrived->data + used, arrived->len - used);
    if (used > 0)
        g_byte_array_remove_range(arrived, 0, used);
    if (hung_up || arrived->len > link->limit)
        channel_close(link);
}

static void on_ready(uv_poll_t *watch, int status, int ready);

static void flush(channel *link)
{
    ssize_t sent = send(link->socket, link->unsent->data, link->unsent->len, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent > 0 || (sent < 0 && errno != EAGAIN))
        g_byte_array_remove_range(link->unsent, 0, sent > 0 ? sent : link->unsent->len);
    uv_poll_start(&link->watch, UV_READABLE | (link->unsent->len > 0 ? UV_WRITABLE : 0), on_ready);
}

static void on_ready(uv_poll_t *watch, int status G_GNUC_UNUSED, int ready)
{
    if (ready & UV_WRITABLE)
        flush((channel *)watch);
    channel_catch_up((channel *)watch);
}

void channel_send(channel *link, const void *data, size_t size)
{
    if (link->unsent->len > link->limit)
        channel_close(link);
    if (link->socket < 0)
        return;
    g_byte_array_append(link->unsent, data, size);
    flush(link);
}

channel *channel_open(struct step *step, size_t limit, channel_reader *reader, void *context, int *far_end,
                      GError **err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_set_errno(err, "could not make a socket for MPI");
        return NULL;
    }
    channel *link = ARENA_NEW(step->pool, channel, 1);
    *link = (channel){.socket = ends[0], limit, g_byte_array_new(), g_byte_array_new(), reader, context};
    *far_end = ends[1];
    uv_poll_init(step->loop, &link->watch, link->socket);
    uv_poll_start(&link->watch, UV_READABLE, on_ready);
    return link;
}
