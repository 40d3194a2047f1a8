/* dbd's part in skerry site leave. The controllers do theirs when they get the policy: see dbd/policy/departures.h. */
#pragma once

#include "dbd/server/server.h"

bool leave_handle_order(struct request *request, GError **err);

/* Once the controllers in reach have stored the change. */
void leave_reply(struct server *server, struct request *request);
