/* Having a cluster read its files again, and telling how that went. */
#pragma once

#include "common/client/client.h"

/* Names on standard error each node that lacks the new configuration. It fails for one that is stale or refused it, and
 * its error always says what has taken effect. cluster is NULL for the local one. */
bool reconfigure_cluster(client *link, const char *cluster, GError **err);
