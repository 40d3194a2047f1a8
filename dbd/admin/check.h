/* Checks that the policy as a whole is still valid after an edit. */
#pragma once

#include "dbd/catalog/catalog.h"

/* The trees have no cycles and fit their limits, no QOS preempts itself, and nothing deleted is still needed. It leaves
 * the trees built. On failure in a loaded file, the catalog's line is the one at fault, if one is. */
bool check_policy(policy_catalog *catalog, GError **err);

/* Each association whose QOS have changed may still use its default one. The trees must be built. */
bool check_default_qos(const policy_catalog *catalog, GError **err);
