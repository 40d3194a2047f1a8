/* Asks dbd what has become of the local cluster's jobs since a backup was made. */
#pragma once

#include "common/client/client.h"
#include "proto/recovery.pb-c.h"

/* In pool. NULL, with err set, if dbd cannot say. */
Aftermath *aftermath_fetch(client *link, int64_t since, arena *pool, GError **err);
