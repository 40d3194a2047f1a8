/* Hands each message to the part that has a handler for its verb, and sends the reply. */
#pragma once

#include "cluster/base/request.h"

/* Takes message->pool. */
void dispatch_message(struct core *core, struct message *message);

/* NULL if no part has one. */
request_handler *dispatch_find(const struct core *core, Verb verb);
