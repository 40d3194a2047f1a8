/* What add, modify, delete and load do to a catalog. They touch nothing else, and check no permission. */
#pragma once

#include "dbd/admin/command.h"

/* What is there already is left as it is. */
bool action_add(policy_catalog *catalog, const admin_command *command, GError **err);

/* Sets *matched if the conditions select anything, even if it has those values already. */
bool action_modify(policy_catalog *catalog, const admin_command *command, bool *matched, GError **err);

bool action_delete(policy_catalog *catalog, const admin_command *command, GError **err);

/* Makes one cluster's policy what a dump says. On failure, the catalog's line is the one at fault, if one is. */
bool action_load(policy_catalog *catalog, const AdminEdit *edit, GError **err);

/* Likewise, sets the shares and allocations that a spreadsheet grants. */
bool action_load_grants(policy_catalog *catalog, const AdminEdit *edit, GError **err);
