#include "dbd/server/server.h"

void server_drop(struct server *server, struct request *request)
{
    g_hash_table_remove(server->requests, request->name);
    g_clear_pointer(&request->caught_up, g_ptr_array_unref);
    arena_free(request->pool);
}

void server_reply(struct server *server, struct request *request)
{
    bus_send(server->bus, request->sender, request->answer);
    server_drop(server, request);
}
