/* Listens, and keeps those who have not yet shown a credential from using up the descriptors. */
#include "federation/server/server.h"

#include "common/base/descriptors.h"
#include "federation/listen/listeners.h"
#include "federation/server/connection.h"
#include "federation/server/node_files.h"

enum {
    MAX_UNAUTHENTICATED = 4096
};

static void on_connection(uv_stream_t *listener, int status)
{
    struct server *server = listener->data;

    if (status < 0)
        return;
    if (server->unauthenticated.length >= MIN(MAX_UNAUTHENTICATED, server->descriptors / 4))
        connection_close(g_queue_peek_head(&server->unauthenticated));
    connection_accept(server, listener);
}

static void limits_free(void *item)
{
    struct user_limits *limits = item;

    if (limits->look_ups)
        g_thread_pool_free(limits->look_ups, false, true);
    g_free(limits);
}

struct server *server_open(uv_loop_t *loop, const struct conf *conf, const char *hosts, router *routes, GError **err)
{
    struct server *server = g_new0(struct server, 1);

    server->listeners = listeners_open(loop, hosts, conf->fedd_port, on_connection, server, err);
    if (!server->listeners) {
        g_free(server);
        return NULL;
    }
    server->loop = loop;
    server->conf = conf;
    server->routes = routes;
    server->callers = caller_cache_new();
    server->hosts = host_names_new();
    server->node_files = node_files_new(conf, routes);
    server->limits_by_uid = g_hash_table_new_full(NULL, NULL, NULL, limits_free);
    server->descriptors = descriptors_raise_limit();
    return server;
}

void server_close(struct server *server)
{
    g_ptr_array_unref(server->listeners);
    while (server->unauthenticated.head)
        connection_close(server->unauthenticated.head->data);
    while (server->authenticated.head)
        connection_close(server->authenticated.head->data);
}

void server_free(struct server *server)
{
    g_hash_table_unref(server->limits_by_uid);
    caller_cache_free(server->callers);
    host_names_free(server->hosts);
    node_files_free(server->node_files);
    g_free(server);
}

struct user_limits *server_limits_of(struct server *server, uint32_t uid)
{
    struct user_limits *limits = g_hash_table_lookup(server->limits_by_uid, GUINT_TO_POINTER(uid));

    if (!limits) {
        limits = g_new0(struct user_limits, 1);
        limits->max_connections = MIN(USER_MAX_CONNECTIONS, server->descriptors / 2);
        g_hash_table_insert(server->limits_by_uid, GUINT_TO_POINTER(uid), limits);
    }
    return limits;
}
