/* The answers to recent mutations, by user and idempotency key. A receipt commits with what its request did. */
#pragma once

#include "cluster/core/core.h"

/* Whether this request has been carried out before; if so, reply borrows its answer. */
bool receipts_find(const struct core *core, const Envelope *request, ProtobufCBinaryData *reply);
void receipts_add(struct core *core, const Envelope *request, ProtobufCBinaryData reply);
