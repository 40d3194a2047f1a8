/* A message on its way through its handler. Handlers are rows in their parts' tables of verbs. */
#pragma once

#include "cluster/base/state.h"

struct request {
    struct address from;
    const Envelope *envelope;
    const Caller *caller;  /* of a command's request */
    const void *body;      /* with persons for the names that the caller used, */
    const void *sent_body; /* which are here */
    arena *pool;           /* lives until the reply is packed */
    bool expired;          /* it was held for as long as it asked, and may not be held again */
    const void *answer;    /* to the question that it was held for */

    /* What the handler leaves. */
    const void *reply;
    ProtobufCBinaryData cursor;   /* if there are more pages */
    const struct payload *script; /* the reply is this payload's script */
    const char **notices;
    size_t n_notices;
    const void *held_on;
    int64_t held_until_ms;
    uint64_t number; /* rises with each that is put aside */
};

/* A handler that fails has changed nothing. A mutation's outcome is remembered, and answers its retries. */
typedef bool request_handler(struct core *core, struct request *request, GError **err);

/* Puts the request aside. Its handler runs afresh after requests_wake for the same subject, which is any pointer,
 * or else with expired set within a second of the time being up. Returns true, for the handler to return. */
bool request_hold(struct core *core, struct request *request, const void *subject, int64_t milliseconds);

/* Every change to a job, and the end of each of its steps, wakes the requests held on that job. */
void requests_wake(struct core *core, const void *subject);

/* Likewise, and gives each a copy of a message as its answer. They may then be held anew. */
void requests_answer(struct core *core, const void *subject, const void *answer);

/* Adds text, which lasts as long as the request, to the reply for the user's standard error, if it is not there. */
void request_notice(struct request *request, const char *text);

/* How long to hold a request whose sender will simply ask again. */
#define REQUEST_HOLD_MS 20000

/* For core/dispatch.c, which serves requests. request_put_aside takes one whose handler has held it. */
void request_put_aside(struct core *core, struct request *request);
struct request *requests_next_woken(struct core *core); /* or NULL */
void request_free(void *request);
