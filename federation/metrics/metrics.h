/* Serves /metrics over HTTP, on fedd's own loop. */
#pragma once

#include "federation/route/router.h"

typedef struct metrics metrics;

/* Listens on each address of hosts, a list, that is this host's. */
metrics *metrics_open(uv_loop_t *loop, const char *hosts, unsigned port, router *routes, GError **err);

/* Before the router closes. It may be given to g_free once the loop has ended. */
void metrics_close(metrics *server);
