/* Listens, and keeps those who have not yet shown a credential from using up the descriptors. */
#include "federation/server/server.h"

#include "common/base/descriptors.h"
#include "federation/server/connection.h"
#include "federation/listen/listeners.h"

enum {
    MAX_STRANGERS = 4096
};

static void on_connection(uv_stream_t *listener, int status)
{
    struct door *door = listener->data;

    if (status < 0)
        return;
    if (door->strangers.length >= MIN(MAX_STRANGERS, door->descriptors / 4))
        connection_close(g_queue_peek_head(&door->strangers));
    connection_accept(door, listener);
}

struct door *door_open(uv_loop_t *loop, const struct conf *conf, const char *hosts, router *routes, GError **err)
{
    struct door *door = g_new0(struct door, 1);

    door->listeners = listeners_open(loop, hosts, conf->fedd_port, on_connection, door, err);
    if (!door->listeners) {
        g_free(door);
        return NULL;
    }
    door->loop = loop;
    door->conf = conf;
    door->routes = routes;
    door->callers = caller_cache_new();
    door->allowances = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    door->descriptors = descriptors_raise_limit();
    return door;
}

void door_close(struct door *door)
{
    g_ptr_array_unref(door->listeners);
    while (door->strangers.head)
        connection_close(door->strangers.head->data);
    while (door->acquaintances.head)
        connection_close(door->acquaintances.head->data);
}

void door_free(struct door *door)
{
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
