/* What must hold of the policy as a whole after any edit. */
#pragma once

#include "dbd/catalog/catalog.h"

/* The trees have no cycles and fit their limits, no QOS preempts itself, and nothing deleted is still needed. It leaves
 * the trees built. On failure in a loaded file, the catalog's line is the one at fault, if one is. */
bool check_policy(catalog *all, GError **err);

/* Each association whose QOS have changed may still use its default one. The trees must be built. */
bool check_default_qos(const catalog *all, GError **err);
