/* The nodeds, and what they say. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/node/machine.h"

struct agent {
    struct address address;
    int64_t heard_at;
    int64_t started_at;
    const char *version; /* interned */
    bool responding;
};

/* agent may be NULL. */
bool agent_is_responding(const struct agent *agent);

request_handler agent_handle_hello;
request_handler agent_handle_results;

/* Takes over the predecessor's, if there is one. */
void agents_start(struct core *core);

/* Sends each a message without a body. */
void agents_tell(struct core *core, Verb verb);

/* Notices silence, and orders health checks. */
void agents_tick(struct core *core);
