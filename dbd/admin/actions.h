/* What each kind of sacctmgr edit does to a catalog. They change nothing else, and check no permission. */
#pragma once

#include "dbd/admin/command.h"
#include "dbd/server/request.h"

/* What is there already is left as it is. */
bool action_add(policy_catalog *catalog, const admin_command *command, GError **err);

/* Sets *matched if the conditions select anything, even if it has those values already. */
bool action_modify(policy_catalog *catalog, const admin_command *command, bool *matched, GError **err);

bool action_delete(policy_catalog *catalog, const admin_command *command, GError **err);

/* Makes one cluster's policy what a dump says. On failure, the catalog's line is the one at fault, if one is. */
bool action_load(policy_catalog *catalog, const AdminEdit *edit, GError **err);

/* Likewise, sets the shares and allocations that a spreadsheet grants. */
bool action_load_grants(policy_catalog *catalog, const AdminEdit *edit, GError **err);

/* Credits, refunds and transfers. Unlike the other actions, these need to read the ledger. */
bool action_credit(struct request *request, policy_catalog *catalog, GError **err);
