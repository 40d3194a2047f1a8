/* Where commands connect. */
#pragma once

#include "common/auth/caller.h"
#include "federation/relay/relay.h"
#include "federation/route/router.h"
#include "federation/server/host_names.h"
#include "federation/server/user_limits.h"

enum {
    SERVER_READ_BYTES = 64 << 10
};

struct server {
    uv_loop_t *loop;
    const struct conf *conf;
    router *routes;
    struct relay *relay; /* NULL if the site has none */
    caller_cache *callers;
    host_names *hosts;
    struct node_files *node_files;
    GPtrArray *listeners;      /* of uv_tcp_t */
    GHashTable *limits_by_uid; /* uid -> struct user_limits */
    unsigned descriptors;      /* how many this process may open */

    /* Of connections, oldest first. */
    GQueue unauthenticated;
    GQueue authenticated;
    char read_buffer[SERVER_READ_BYTES];
};

/* Listens on each address of hosts, a list, that is this host's. */
struct server *server_open(uv_loop_t *loop, const struct conf *conf, const char *hosts, router *routes, GError **err);

/* Hangs up on everyone. The server may be freed once the loop has ended. */
void server_close(struct server *server);
void server_free(struct server *server);

struct user_limits *server_limits_of(struct server *server, uint32_t uid);
