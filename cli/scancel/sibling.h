/* scancel --sibling: takes a waiting job out of one cluster's queue, and leaves it in the others. */
#pragma once

#include "common/client/client.h"
#include "proto/job.pb-c.h"

bool sibling_remove(client *link, JobRef *job, const char *sibling, arena *pool, GError **err);
