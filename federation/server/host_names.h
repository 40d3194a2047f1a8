/* Which host a command is on, going by the address that it connects from. */
#pragma once

#include <glib.h>
#include <uv.h>

typedef struct host_names host_names;

host_names *host_names_new(void);

/* Once the loop has ended. */
void host_names_free(host_names *names);

/* The host's name without its domain, or its address if it has no name; interned. NULL means "ask again in a moment":
 * that is only for a host's first second or two, since afterwards the last answer serves while the next is sought. */
const char *host_names_of_peer(host_names *names, const uv_tcp_t *socket);
