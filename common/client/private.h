/* What the client's files share. */
#pragma once

#include "common/client/client.h"
#include "common/client/session.h"

struct client {
    struct conf *conf;
    unsigned timeout; /* seconds */
    bool skips_silent;
    int64_t time_lost; /* microseconds spent on silent clusters since skips_silent was set */
    notice_handler on_notice;
    void *notice_context;
    session *current;  /* NULL until it is needed, and after it fails */
    unsigned failures; /* of sessions; each moves on to the next FeddHost */
    bool has_connected;
    GHashTable *notices; /* those already passed on */
    arena *pool;
    const Directory *directory;
};

/* NULL if there is no cluster of that name, in any letter case. */
const ClusterEntry *client_find_entry(const Directory *directory, const char *name);

/* client_call, without following a job that has moved. */
void *client_call_once(client *link, arena *pool, struct call call, GError **err);

/* If the call is for another site, points it at a copy of its request, in pool, that is fit to go there. */
bool other_site_adapt(client *link, arena *pool, struct call *call, GError **err);
