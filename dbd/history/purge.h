/* PurgeJobAfter and the like: deletes old jobs, steps and outages. The ledger stays, so no usage total changes. */
#pragma once

#include "common/conf/dbd.h"
#include "dbd/db/db.h"

/* Removes some of a cluster's records that are due, in the writer's transaction. Sets *more if others may be. */
bool purge_some(db *conn, const char *cluster, const struct retention *kept, int64_t now, bool *more, GError **err);
