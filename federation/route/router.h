/* Takes commands' requests to the daemon that serves them, and sees that each gets an answer. */
#pragma once

#include "common/bus/bus.h"
#include "common/conf/conf.h"
#include "federation/route/mutation.h"

typedef struct router router;

/* host is NULL, or tells this fedd from another on the same machine. */
router *router_open(uv_loop_t *loop, const struct conf *conf, const char *host, GError **err);

/* Every request must have ended. The router may be freed once the loop has. */
void router_close(router *routes);
void router_free(router *routes);

/* As bus_peers: the caller owns a reference. */
struct peers *router_peers(const router *routes);
struct keyring *router_keyring(const router *routes);

/* That of the cluster's controller, as last heard; 0 if it has not been. */
uint64_t router_epoch_of(const router *routes, const char *cluster);

/* A request on its way. Its asker fills in the first three fields and keeps it all alive until it has been answered or
 * cancelled. */
struct routed_request {
    Envelope *request; /* with its caller */
    void (*answer)(void *context, const Envelope *reply);
    void *context;

    uint64_t asked_at;
    uint64_t repeat_at;
    uint64_t repeat_after;
    struct mutation mutation;
};

/* For a request that fedd itself makes: its user, with no special rights. In pool. */
Caller *router_own_caller(arena *pool);

/* Checks the request against the role table. answer may be called before this returns and, for a request that awaits
 * its outcome, once with an interim reply. */
void router_ask(router *routes, struct routed_request *routed);

/* Does nothing to a request that has been answered. */
void router_cancel(router *routes, struct routed_request *routed);
