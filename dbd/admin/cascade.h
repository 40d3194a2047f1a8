/* The changes that follow from an edit, like SQL's ON DELETE CASCADE. */
#pragma once

#include "dbd/catalog/catalog.h"

/* Deletes the accounts and users that lost their last association, and whatever refers to something deleted. Gives each
 * user a default account, and a default wckey, on each cluster where they have any. */
void cascade_changes(policy_catalog *catalog);
