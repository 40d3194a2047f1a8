/* One command's connection: its credential, and then its requests, one at a time. */
#pragma once

#include "federation/server/server.h"

typedef struct connection connection;

/* The connection owns itself, and is in one of the server's queues until it closes. */
void connection_accept(struct server *server, uv_stream_t *listener);
void connection_close(connection *link);
