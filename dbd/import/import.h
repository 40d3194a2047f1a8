/* What dbd does for skerry import. */
#pragma once

#include "dbd/server/server.h"

bool import_handle_batch(struct request *request, GError **err);
bool import_handle_end(struct request *request, GError **err);

/* Has the controllers sent the accounts and users that were added. */
void import_reply_to_end(struct server *server, struct request *request);
