#include "cluster/lua/channel.h"

#include <errno.h>
#include <sys/socket.h>

static bool transfer(int socket, void *data, size_t size, bool sends, GError **err)
{
    for (char *at = data, *end = at + size; at < end;) {
        ssize_t count = sends ? send(socket, at, end - at, MSG_NOSIGNAL) : recv(socket, at, end - at, 0);
        if (count > 0)
            at += count;
        else if (count < 0 && errno == EAGAIN)
            return error_set(err, ERR__TIMED_OUT, "the time is up");
        else if (count == 0 || errno != EINTR)
            return error_set(err, ERR__SYSTEM, "the other side has gone");
    }
    return true;
}

bool channel_send(int socket, const void *message, GError **err)
{
    g_autoptr(GBytes) packed = pb_pack(message);
    ProtobufCBinaryData bytes = pb_bytes(packed);
    return transfer(socket, &bytes.len, sizeof bytes.len, true, err) &&
           transfer(socket, bytes.data, bytes.len, true, err);
}

void *channel_receive(int socket, const ProtobufCMessageDescriptor *type, arena *pool, GError **err)
{
    ProtobufCBinaryData bytes = {0};
    if (!transfer(socket, &bytes.len, sizeof bytes.len, false, err))
        return NULL;
    bytes.data = arena_alloc(pool, bytes.len);
    return transfer(socket, bytes.data, bytes.len, false, err) ? pb_unpack(pool, type, bytes, err) : NULL;
}
