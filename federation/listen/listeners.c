/* Resolves names and binds what can be bound, so that every fedd of a site can read the same file. */
#include "federation/listen/listeners.h"

#include "common/base/each.h"
#include "common/text/list.h"

enum {
    BACKLOG = 4096
};

struct attempt {
    uv_loop_t *loop;
    char *service;
    uv_connection_cb on_connection;
    void *context;
    GPtrArray *listeners;
    int failure; /* the last */
};

static void close_listener(void *listener)
{
    uv_close(listener, (uv_close_cb)g_free);
}

static void listen_on_address(struct attempt *attempt, const struct sockaddr *address)
{
    uv_tcp_t *listener = g_new0(uv_tcp_t, 1);

    uv_tcp_init(attempt->loop, listener);
    listener->data = attempt->context;
    int status = uv_tcp_bind(listener, address, 0);
    if (status == 0)
        status = uv_listen((uv_stream_t *)listener, BACKLOG, attempt->on_connection);
    if (status == 0) {
        g_ptr_array_add(attempt->listeners, listener);
        return;
    }
    attempt->failure = status;
    close_listener(listener);
}

static void listen_on_host(struct attempt *attempt, const char *host)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    uv_getaddrinfo_t lookup;
    const int status = uv_getaddrinfo(attempt->loop, &lookup, NULL, host, attempt->service, &hints);

    if (status < 0) {
        attempt->failure = status;
        return;
    }
    for (const struct addrinfo *address = lookup.addrinfo; address; address = address->ai_next)
        listen_on_address(attempt, address->ai_addr);
    uv_freeaddrinfo(lookup.addrinfo);
}

GPtrArray *listeners_open(uv_loop_t *loop, const char *hosts, unsigned port, uv_connection_cb on_connection,
                          void *context, GError **err)
{
    g_autoptr(GPtrArray) names = list_split(hosts);
    g_autoptr(GPtrArray) listeners = g_ptr_array_new_with_free_func(close_listener);
    g_autofree char *service = g_strdup_printf("%u", port);
    struct attempt attempt = {loop, service, on_connection, context, listeners, UV_EADDRNOTAVAIL};

    EACH_ITEM (const char, host, names)
        listen_on_host(&attempt, host);
    if (listeners->len > 0)
        return g_steal_pointer(&listeners);
    error_set(err, ERR__SYSTEM, "could not listen on port %u of \"%s\": %s", port, hosts ? hosts : "",
              uv_strerror(attempt.failure));
    return NULL;
}
