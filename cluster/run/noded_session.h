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

/* Sends each a message without a body. */
void agents_tell(struct core *core, Verb verb);
