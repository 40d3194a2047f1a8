/* One relayed stream: a caller's connection, joined to the next hop that its ticket leads to. */
#pragma once

#include <uv.h>

#include "federation/relay/ticket.h"

struct splices {
    struct ticket_office office;
    GQueue strangers; /* those without a ticket yet, oldest first */
    GQueue joined;
};

void splice_accept(struct splices *all, uv_stream_t *listener);
void splice_close_all(struct splices *all);
