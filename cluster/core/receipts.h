/* The answers to recent mutations, by user and idempotency key. A receipt commits with what its request did. A failure
 * has one too, or a later copy could succeed after the command had reported it. */
#pragma once

#include "cluster/core/core.h"

/* The body or failure with which this request was answered before, in the batch's pool; or NULL. */
const Envelope *receipts_find(struct core *core, const Envelope *request);
void receipts_add(struct core *core, const Envelope *request, const Envelope *answer);

/* Whether the lack of a receipt proves that the request is new. */
bool receipts_reach_back(const Envelope *request, GError **err);
