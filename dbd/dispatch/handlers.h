/* What dbd does for each verb that commands send it. */
#pragma once

#include "dbd/server/server.h"

struct handler {
    Verb verb;

    /* On a reader's thread or, for a mutation, the writer's. */
    bool (*run)(struct request *request, GError **err);

    /* A mutation's reply is stored with its idempotency key in the same transaction, and a retry gets that reply. */
    bool mutates;

    /* Before the first page, dbd stores all that each reachable controller has committed. */
    bool catches_up;

    /* If set, it takes the request on the loop's thread once that has committed (or, in a retry, was found to have),
     * and calls server_reply when it is ready. It may add notices. */
    void (*hold)(struct server *server, struct request *request);
};

/* NULL for a verb that dbd does not serve. */
const struct handler *handler_find(Verb verb);
