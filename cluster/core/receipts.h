/* The answers to recent mutations, by user and idempotency key. A receipt commits with what its request did. */
#pragma once

#include "cluster/core/core.h"

struct receipts *receipts_new(void);
void receipts_free(struct receipts *receipts);

/* Whether this request has been carried out before; if so, reply borrows its answer. */
bool receipts_find(const struct core *core, const Envelope *request, ProtobufCBinaryData *reply);
void receipts_add(struct core *core, const Envelope *request, ProtobufCBinaryData reply);

void receipts_expire(struct core *core);
bool receipts_restore(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
