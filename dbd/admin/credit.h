/* Credits, refunds and transfers. Unlike the other actions, these need to read the ledger. */
#pragma once

#include "dbd/catalog/catalog.h"
#include "dbd/server/request.h"

bool action_credit(struct request *request, policy_catalog *catalog, GError **err);
