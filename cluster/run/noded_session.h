/* The nodeds, and what they say. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/node/machine.h"

enum {
    REPEAT_MS = 1000 /* a hello cannot be expected to know of anything more recent */
};

/* noded may be NULL. */
bool noded_is_responding(const struct noded *noded);

/* For a message of another protocol, which is not handled. */
void noded_note_mismatch(struct core *core, struct address from, const Envelope *envelope);

/* Sends each a message without a body. */
void nodeds_tell(struct core *core, Verb verb);

/* The shell has found that, until now, it could not have heard everyone. */
void nodeds_excuse_silence(struct core *core);
