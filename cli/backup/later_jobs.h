/* Asks dbd what has become of the local cluster's jobs since a backup was made, so that a restored controller neither
 * runs them again nor reuses their ids. */
#pragma once

#include "common/client/client.h"
#include "proto/recovery.pb-c.h"

/* In pool. NULL, with err set, if dbd cannot say. */
LaterJobs *later_jobs_fetch(client *link, int64_t since, arena *pool, GError **err);
