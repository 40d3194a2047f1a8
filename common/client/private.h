/* What the client's files share. */
#pragma once

#include "common/client/client.h"
#include "common/client/session.h"

struct client {
    struct conf *conf;
    unsigned patience; /* seconds */
    bool expects_gaps;
    int64_t waited_in_vain; /* microseconds, since it began to */
    bool hides_notices;
    session *current;  /* NULL until it is needed, and after it fails */
    unsigned failures; /* of sessions; each moves on to the next FeddHost */
    bool has_connected;
    GHashTable *notices; /* those already shown */
    arena *pool;
    const Directory *directory;
};

/* NULL if there is no cluster of that name, in any letter case. */
const ClusterEntry *client_find_entry(const Directory *directory, const char *name);

/* client_call, without following a job that has moved. */
void *client_call_once(client *link, arena *pool, struct call call, GError **err);

/* If the call is for another site, points it at a copy of its request, in pool, that is fit to go there. */
bool abroad_adapt(client *link, arena *pool, struct call *call, GError **err);
