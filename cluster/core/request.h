/* A message on its way through its handler. Handlers are rows in dispatch.c. */
#pragma once

#include "cluster/core/core.h"

struct request {
    struct address from;
    const Envelope *envelope;
    const Caller *caller; /* of a command's request */
    const void *body;
    arena *pool;  /* lives until the reply is packed */
    bool expired; /* it was held for as long as it asked, and may not be held again */

    /* What the handler leaves. */
    const void *reply;
    ProtobufCBinaryData cursor;   /* if there are more pages */
    const struct payload *script; /* the reply is this payload's script */
    bool held;
};

/* A handler that fails has changed nothing. A mutation's success is remembered, and answers its retries. */
typedef bool request_handler(struct core *core, struct request *request, GError **err);

/* Puts the request aside. Its handler runs afresh after requests_wake for the same subject, which is any pointer,
 * or else with expired set once the time is up. Returns true, for the handler to return. */
bool request_hold(struct core *core, struct request *request, const void *subject, int64_t milliseconds);

/* Every change to a job, and the end of each of its steps, wakes the requests held on that job. */
void requests_wake(struct core *core, const void *subject);

/* How long to hold a request whose sender will simply ask again. */
#define REQUEST_HOLD_MS 20000

/* For core.c. */
struct requests *requests_new(void);
void requests_free(struct requests *requests);
void requests_take(struct core *core, struct message *message);
bool requests_resume(struct core *core); /* whether any ran */
int64_t requests_next_expiry(const struct core *core);
bool requests_restore_receipt(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
void requests_expire_receipts(struct core *core);
