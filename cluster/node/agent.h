/* The nodeds, and what they say. */
#pragma once

#include "cluster/core/request.h"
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

/* Notices silence. */
void agents_tick(struct core *core);
