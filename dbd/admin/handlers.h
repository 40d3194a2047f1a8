/* What dbd does for sacctmgr. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/server/server.h"
#include "proto/admin.pb-c.h"

bool admin_handle_show(struct request *request, GError **err);
bool admin_handle_config(struct request *request, GError **err);
bool admin_handle_dump(struct request *request, GError **err);
bool admin_handle_rollup(struct request *request, GError **err);
bool admin_handle_edit(struct request *request, GError **err);

/* Keeps the answer to an edit that changed something until the controllers have the change. */
void admin_reply_to_edit(struct server *server, struct request *request);

/* The whole catalog, ready to be edited. The caller owns it. */
policy_catalog *admin_load_catalog(const struct request *request, GError **err);

/* Changes the catalog as loading a spreadsheet would, with the same checks, and stores nothing. */
bool admin_try_grants(const struct request *request, policy_catalog *catalog, const AdminEdit *edit, GError **err);
