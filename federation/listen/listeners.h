/* Listening sockets, for a setting that may name several hosts. */
#pragma once

#include <uv.h>

#include "common/base/error.h"

/* Listens on each address of hosts, a comma list, that is this host's; fails if none is. Each listener's data is
 * context. Freeing the array closes them. */
GPtrArray *listeners_open(uv_loop_t *loop, const char *hosts, unsigned port, uv_connection_cb on_connection,
                          void *context, GError **err);
