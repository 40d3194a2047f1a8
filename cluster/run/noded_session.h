/* The nodeds, and what they say. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/node/machine.h"

struct noded {
    struct address address;
    int64_t heard_at;
    int64_t started_at;
    const char *version; /* interned */
    bool responding;
};

/* noded may be NULL. */
bool noded_is_responding(const struct noded *noded);

/* Sends each a message without a body. */
void nodeds_tell(struct core *core, Verb verb);
