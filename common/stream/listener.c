/* Waiting for nodes to call. A caller is a stranger, unknown to the handler, until it has proved the key. */
#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <unistd.h>

#include "common/stream/private.h"

enum {
    MAX_STRANGERS = 4096
};

struct stream_listener {
    uv_tcp_t socket;
    struct stream_handler handler;
    GQueue strangers;
    arena *pool;
    Endpoint *endpoint;
};

static void on_first_frame(void *context, stream *link, const Frame *frame)
{
    stream_listener *listener = context;
    g_queue_remove(&listener->strangers, link);
    link->handler = listener->handler;
    link->handler.receive(link->handler.context, link, frame);
}

static void on_stranger_gone(void *context, stream *link, const GError *why G_GNUC_UNUSED)
{
    stream_listener *listener = context;
    g_queue_remove(&listener->strangers, link);
    stream_close(link);
}

static void on_caller(uv_stream_t *socket, int status)
{
    stream_listener *listener = (stream_listener *)socket;
    if (status < 0)
        return;
    if (listener->strangers.length == MAX_STRANGERS)
        stream_close(g_queue_pop_head(&listener->strangers));
    struct stream_handler doorman = {.receive = on_first_frame, .ended = on_stranger_gone, .context = listener};
    stream *link = stream_new(socket->loop, listener->endpoint->key.data, doorman);
    if (uv_accept(socket, (uv_stream_t *)&link->socket) < 0) {
        stream_close(link);
        return;
    }
    g_queue_push_tail(&listener->strangers, link);
    stream_begin(link);
}

/* Returns a listening socket, or -1 with errno set. */
static int listen_at(struct sockaddr_in *address)
{
    int descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (descriptor < 0 ||
        (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
         bind(descriptor, (struct sockaddr *)address, sizeof *address) == 0 && listen(descriptor, SOMAXCONN) == 0 &&
         getsockname(descriptor, (struct sockaddr *)address, &(socklen_t){sizeof *address}) == 0))
        return descriptor;
    close(descriptor);
    return -1;
}

static int listen_in_range(struct sockaddr_in *address, unsigned first_port, unsigned last_port, GError **err)
{
    unsigned count = last_port - first_port + 1;
    unsigned start = count > 1 ? g_random_int_range(0, (int)count) : 0;
    int descriptor = -1;
    for (unsigned i = 0; i < count && descriptor < 0 && (i == 0 || errno == EADDRINUSE); i++) {
        address->sin_port = htons(first_port + (start + i) % count);
        descriptor = listen_at(address);
    }
    if (descriptor < 0)
        error_set_errno(err, "could not listen for the step's nodes on ports %u to %u", first_port, last_port);
    return descriptor;
}

static bool resolve(const char *host, struct sockaddr_in *address, GError **err)
{
    struct addrinfo *found = NULL;
    int status = getaddrinfo(host, "0", &(struct addrinfo){.ai_family = AF_INET, .ai_flags = AI_PASSIVE}, &found);
    if (status != 0)
        return error_set(err, ERR__SYSTEM, "could not look up %s: %s", host, gai_strerror(status));
    *address = *(struct sockaddr_in *)found->ai_addr;
    freeaddrinfo(found);
    return true;
}

static void add_host(stream_listener *listener, const struct sockaddr_in *address)
{
    char text[INET_ADDRSTRLEN];
    uv_ip4_name(address, text, sizeof text);
    PB_ADD(listener->pool, listener->endpoint, hosts, arena_strdup(listener->pool, text));
}

/* Loopback is named only if there is nothing else: from another machine it would lead to a stranger. */
static void add_own_hosts(stream_listener *listener)
{
    uv_interface_address_t *interfaces = NULL;
    int count = 0;
    uv_interface_addresses(&interfaces, &count);
    for (int i = 0; i < count; i++)
        if (!interfaces[i].is_internal && interfaces[i].address.address4.sin_family == AF_INET)
            add_host(listener, &interfaces[i].address.address4);
    uv_free_interface_addresses(interfaces, count);
    if (listener->endpoint->n_hosts == 0)
        add_host(listener, &(struct sockaddr_in){.sin_addr.s_addr = htonl(INADDR_LOOPBACK)});
}

stream_listener *stream_listen(uv_loop_t *loop, const char *host, unsigned first_port, unsigned last_port,
                               struct stream_handler handler, GError **err)
{
    struct sockaddr_in address = {0};
    int descriptor = resolve(host, &address, err) ? listen_in_range(&address, first_port, last_port, err) : -1;
    if (descriptor < 0)
        return NULL;

    stream_listener *listener = g_new0(stream_listener, 1);
    listener->handler = handler;
    listener->pool = arena_new();
    listener->endpoint = PB_NEW(listener->pool, endpoint);
    listener->endpoint->port = ntohs(address.sin_port);
    listener->endpoint->key = (ProtobufCBinaryData){SEAL_KEY_BYTES, arena_alloc(listener->pool, SEAL_KEY_BYTES)};
    seal_fill_random(listener->endpoint->key.data, SEAL_KEY_BYTES);
    if (host)
        add_host(listener, &address);
    else
        add_own_hosts(listener);
    uv_tcp_init(loop, &listener->socket);
    uv_tcp_open(&listener->socket, descriptor);
    uv_listen((uv_stream_t *)&listener->socket, SOMAXCONN, on_caller);
    return listener;
}

Endpoint *stream_listener_endpoint(stream_listener *listener)
{
    return listener->endpoint;
}

void stream_listener_close(stream_listener *listener)
{
    g_queue_clear_full(&listener->strangers, (GDestroyNotify)stream_close);
    arena_free(listener->pool);
    uv_close((uv_handle_t *)&listener->socket, (uv_close_cb)g_free);
}
