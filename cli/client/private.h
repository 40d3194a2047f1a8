/* What the client's files share. */
#pragma once

#include "cli/client/client.h"
#include "cli/client/session.h"

struct client {
    struct conf *conf;
    unsigned patience; /* seconds */
    session *current;  /* NULL until it is needed, and after it fails */
    unsigned failures; /* of sessions; each moves on to the next FeddHost */
    bool has_connected;
    GHashTable *notices; /* those already shown */
    arena *pool;
    const Directory *directory;
};
