/* What add, modify, delete and load do to a catalog. They touch nothing else, and check no authority. */
#pragma once

#include "dbd/admin/command.h"

/* What is there already is left as it is. */
bool action_add(catalog *all, const command *order, GError **err);

/* Sets *matched if the conditions select anything, even if it has those values already. */
bool action_modify(catalog *all, const command *order, bool *matched, GError **err);

bool action_delete(catalog *all, const command *order, GError **err);

/* Makes one cluster's policy what a dump says. On failure, the catalog's line is the one at fault, if one is. */
bool action_load(catalog *all, const AdminEdit *edit, GError **err);

/* Likewise, sets the shares and allocations that a spreadsheet grants. */
bool action_load_grants(catalog *all, const AdminEdit *edit, GError **err);
