/* Connects, sends a request and reads frames until its reply comes. */
#include "common/client/session.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "common/text/list.h"
#include "common/wire/credential.h"

struct session {
    int socket;
    char *where;
    struct wire_secret secret;
    struct wire_cipher cipher;
    bool welcomed;
    GByteArray *outgoing; /* the credential waits here, to leave in one write with the first request */
    GBytes *prefetched;   /* a request whose reply has yet to be read, or NULL */
};

static bool unreachable(const session *link, const char *reason, GError **err)
{
    return error_set(err, ERR__UNREACHABLE, "could not reach fedd at %s: %s", link->where, reason);
}

static bool unreachable_by_errno(const session *link, GError **err)
{
    return unreachable(link, g_strerror(errno == EAGAIN || errno == EINPROGRESS ? ETIMEDOUT : errno), err);
}

static bool connect_to_address(session *link, const struct addrinfo *address, unsigned timeout)
{
    const struct timeval limit = {.tv_sec = timeout};

    if (link->socket >= 0)
        close(link->socket);
    link->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(link->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(link->socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
    setsockopt(link->socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
    return connect(link->socket, address->ai_addr, address->ai_addrlen) == 0;
}

static bool connect_to_host(session *link, const char *host, unsigned port, unsigned timeout, GError **err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    g_autofree char *service = g_strdup_printf("%u", port);
    struct addrinfo *addresses = NULL;

    g_free(link->where);
    link->where = g_strdup_printf("%s:%u", host, port);
    const int status = getaddrinfo(host, service, &hints, &addresses);
    if (status != 0)
        return unreachable(link, gai_strerror(status), err);

    const struct addrinfo *address = addresses;
    while (address && !connect_to_address(link, address, timeout))
        address = address->ai_next;
    const bool connected = address || unreachable_by_errno(link, err);
    freeaddrinfo(addresses);
    return connected;
}

static bool connect_to_any(session *link, const struct conf *conf, unsigned first_host, unsigned timeout, GError **err)
{
    g_autoptr(GPtrArray) hosts = list_split(conf->fedd_host);

    if (hosts->len == 0)
        return error_set(err, ERR__BAD_INPUT, "FeddHost is empty in %s", conf->path);
    for (unsigned i = 0; i < hosts->len; i++) {
        const char *host = hosts->pdata[(first_host + i) % hosts->len];
        if (connect_to_host(link, host, conf->fedd_port, timeout, i + 1 == hosts->len ? err : NULL))
            return true;
    }
    return false;
}

session *session_open(const struct conf *conf, unsigned first_host, unsigned timeout, GError **err)
{
    session *link = g_new0(session, 1);

    link->socket = -1;
    link->outgoing = g_byte_array_new();
    wire_start_command(&link->cipher, &link->secret);
    if (connect_to_any(link, conf, first_host, timeout, err) &&
        credential_append(link->outgoing, conf->munge_socket, conf->slurm_user, &link->secret, err))
        return link;
    session_close(link);
    return NULL;
}

void session_close(session *link)
{
    if (link->socket >= 0)
        close(link->socket);
    g_byte_array_unref(link->outgoing);
    g_bytes_unref(link->prefetched);
    g_free(link->where);
    g_free(link);
}

bool session_is_closed(const session *link)
{
    return poll(&(struct pollfd){link->socket, POLLRDHUP}, 1, 0) > 0;
}

/* A failure is left for the reading side to find, after any refusal that fedd sent before it hung up. */
static void flush(session *link)
{
    for (size_t done = 0; done < link->outgoing->len;) {
        const ssize_t sent = send(link->socket, link->outgoing->data + done, link->outgoing->len - done, MSG_NOSIGNAL);
        if (sent < 0 && errno != EINTR)
            break;
        done += MAX(sent, 0);
    }
    g_byte_array_set_size(link->outgoing, 0);
}

static bool read_exactly(const session *link, uint8_t *bytes, size_t size, GError **err)
{
    for (size_t done = 0; done < size;) {
        const ssize_t received = recv(link->socket, bytes + done, size - done, 0);
        if (received == 0)
            return unreachable(link, "it closed the connection", err);
        if (received < 0 && errno != EINTR)
            return unreachable_by_errno(link, err);
        done += MAX(received, 0);
    }
    return true;
}

static bool take_refusal(arena *pool, ProtobufCBinaryData content, GError **err)
{
    const Failure *refusal = pb_unpack_lenient(pool, &failure__descriptor, content, err);
    return refusal && error_set(err, refusal->code, "%s", refusal->message);
}

/* Sets *reply only if the frame holds one. */
static bool read_frame(session *link, arena *pool, Envelope **reply, GError **err)
{
    g_autoptr(arena) scratch = arena_new();
    uint8_t start[WIRE_HEADER_BYTES];
    struct wire_header header;

    if (!read_exactly(link, start, sizeof start, err))
        return false;
    if (!wire_parse_header(start, &header, err))
        return error_prefix(err, "%s", link->where);
    ProtobufCBinaryData content = {.len = header.size, .data = arena_alloc(scratch, header.size)};
    if (!read_exactly(link, content.data, content.len, err))
        return false;

    if (header.kind == WIRE_REFUSAL)
        return take_refusal(scratch, content, err);
    if (!link->welcomed) {
        link->welcomed = true;
        return wire_take_welcome(&link->cipher, &link->secret, content, err);
    }
    if (!wire_unseal(&link->cipher, scratch, &content, err))
        return false;
    if (content.len > 0)
        *reply = pb_unpack_lenient(pool, &envelope__descriptor, content, err);
    return content.len == 0 || *reply;
}

static void send_request(session *link, GBytes *request)
{
    wire_append_sealed(link->outgoing, &link->cipher, pb_bytes(request));
    flush(link);
}

Envelope *session_read_reply(session *link, arena *pool, GError **err)
{
    Envelope *reply = NULL;

    while (!reply)
        if (!read_frame(link, pool, &reply, err))
            return NULL;
    return reply;
}

void session_prefetch(session *link, GBytes *request)
{
    link->prefetched = g_bytes_ref(request);
    send_request(link, request);
}

Envelope *session_exchange(session *link, arena *pool, GBytes *request, GError **err)
{
    g_autoptr(GBytes) prefetched = g_steal_pointer(&link->prefetched);

    if (prefetched) {
        Envelope *reply = session_read_reply(link, pool, err);
        if (!reply || g_bytes_equal(prefetched, request))
            return reply;
    }
    send_request(link, request);
    return session_read_reply(link, pool, err);
}
