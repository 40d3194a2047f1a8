/* Where commands connect. */
#pragma once

#include "common/auth/caller.h"
#include "federation/server/user_limits.h"
#include "federation/relay/relay.h"
#include "federation/route/router.h"

enum {
    DOOR_READ_BYTES = 64 << 10
};

struct door {
    uv_loop_t *loop;
    const struct conf *conf;
    router *routes;
    relay *passage; /* NULL if the site has none */
    caller_cache *callers;
    GPtrArray *listeners;   /* of uv_tcp_t */
    GHashTable *allowances; /* uid -> struct allowance */
    unsigned descriptors;   /* how many this process may open */

    /* Of connections, oldest first. */
    GQueue strangers;
    GQueue acquaintances;
    char read_buffer[DOOR_READ_BYTES];
};

/* Listens on each address of hosts, a list, that is this host's. */
struct door *door_open(uv_loop_t *loop, const struct conf *conf, const char *hosts, router *routes, GError **err);

/* Hangs up on everyone. The door may be freed once the loop has ended. */
void door_close(struct door *door);
void door_free(struct door *door);

struct allowance *door_allowance(struct door *door, uint32_t uid);
