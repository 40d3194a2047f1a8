/* Listens, and keeps those who have not yet shown a credential from using up the descriptors. */
#include "federation/door/door.h"

#include <sys/resource.h>

#include "common/base/each.h"
#include "common/daemon/log.h"
#include "common/text/list.h"
#include "federation/door/connection.h"

enum {
    BACKLOG = 4096,
    MAX_STRANGERS = 4096,
};

static unsigned raise_descriptor_limit(void)
{
    struct rlimit limit = {0};

    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return MIN(limit.rlim_cur, UINT32_MAX);
}

static void on_connection(uv_stream_t *listener, int status)
{
    struct door *door = listener->data;

    if (status < 0) {
        log_error("could not accept a connection: %s", uv_strerror(status));
        return;
    }
    if (door->strangers.length >= MIN(MAX_STRANGERS, door->descriptors / 4))
        connection_close(g_queue_peek_head(&door->strangers));
    connection_accept(door, listener);
}

static void free_handle(uv_handle_t *handle)
{
    g_free(handle);
}

static void close_listener(void *listener)
{
    uv_close(listener, free_handle);
}

static int listen_on_address(struct door *door, const struct sockaddr *address)
{
    uv_tcp_t *listener = g_new0(uv_tcp_t, 1);

    uv_tcp_init(door->loop, listener);
    listener->data = door;
    int status = uv_tcp_bind(listener, address, 0);
    if (status == 0)
        status = uv_listen((uv_stream_t *)listener, BACKLOG, on_connection);
    if (status == 0)
        g_ptr_array_add(door->listeners, listener);
    else
        close_listener(listener);
    return status;
}

/* Returns the last failure, if there was one. */
static int listen_on_host(struct door *door, const char *host)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    g_autofree char *service = g_strdup_printf("%u", door->conf->fedd_port);
    uv_getaddrinfo_t lookup;
    int failure = uv_getaddrinfo(door->loop, &lookup, NULL, host, service, &hints);

    if (failure)
        return failure;
    for (const struct addrinfo *address = lookup.addrinfo; address; address = address->ai_next) {
        const int status = listen_on_address(door, address->ai_addr);
        failure = status ? status : failure;
    }
    uv_freeaddrinfo(lookup.addrinfo);
    return failure;
}

struct door *door_open(uv_loop_t *loop, const struct conf *conf, router *routes, GError **err)
{
    g_autoptr(GPtrArray) hosts = list_split(conf->fedd_host);
    struct door *door = g_new0(struct door, 1);
    int failure = UV_EADDRNOTAVAIL;

    door->loop = loop;
    door->conf = conf;
    door->routes = routes;
    door->callers = caller_cache_new();
    door->listeners = g_ptr_array_new_with_free_func(close_listener);
    door->allowances = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    door->descriptors = raise_descriptor_limit();
    EACH_ITEM (const char, host, hosts)
        failure = listen_on_host(door, host);
    if (door->listeners->len > 0)
        return door;
    error_set(err, ERR__SYSTEM, "could not listen on FeddHost=%s, FeddPort=%u: %s",
              conf->fedd_host ? conf->fedd_host : "", conf->fedd_port, uv_strerror(failure));
    door_free(door);
    return NULL;
}

void door_close(struct door *door)
{
    g_ptr_array_set_size(door->listeners, 0);
    while (door->strangers.head)
        connection_close(door->strangers.head->data);
    while (door->acquaintances.head)
        connection_close(door->acquaintances.head->data);
}

void door_free(struct door *door)
{
    g_ptr_array_unref(door->listeners);
    g_hash_table_unref(door->allowances);
    caller_cache_free(door->callers);
    g_free(door);
}

struct allowance *door_allowance(struct door *door, uint32_t uid)
{
    struct allowance *share = g_hash_table_lookup(door->allowances, GUINT_TO_POINTER(uid));

    if (!share) {
        share = g_new0(struct allowance, 1);
        share->max_connections = MIN(ALLOWANCE_CONNECTIONS, door->descriptors / 2);
        g_hash_table_insert(door->allowances, GUINT_TO_POINTER(uid), share);
    }
    return share;
}
