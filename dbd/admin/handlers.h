/* What dbd does for sacctmgr. */
#pragma once

#include "dbd/serve/server.h"

bool admin_handle_show(struct request *request, GError **err);
bool admin_handle_config(struct request *request, GError **err);
bool admin_handle_dump(struct request *request, GError **err);
bool admin_handle_roll(struct request *request, GError **err);
bool admin_handle_edit(struct request *request, GError **err);

/* Keeps the answer to an edit that changed something until the controllers have the change. */
void admin_hold_edit(struct server *server, struct request *request);
