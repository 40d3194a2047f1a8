/* Runs the handler for each request that a command sends. */
#pragma once

#include "dbd/server/server.h"

/* Takes the message's pool. On the loop's thread. */
void dispatch_request(struct server *server, struct message *message);
