/* The listings that come from history and not from the catalog. */
#pragma once

#include "dbd/admin/listing.h"

/* The audit trail, oldest first. With restricted set, only what concerns the caller or the accounts they coordinate. */
bool history_list_transactions(struct listing *out, bool restricted, GError **err);

/* The times that nodes were out of service, and that clusters had each size. */
bool history_list_events(struct listing *out, GError **err);
