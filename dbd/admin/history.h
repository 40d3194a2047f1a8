/* sacctmgr show transactions and show events, which read history and not the catalog. */
#pragma once

#include "dbd/admin/listing.h"

/* The audit trail, oldest first. Of what is private, only what concerns the caller or accounts they coordinate. */
bool history_list_transactions(struct listing *out, const Directory *known, uint32_t private_data, GError **err);

/* The times that nodes were out of service, and that clusters had each size. */
bool history_list_events(struct listing *out, uint32_t private_data, GError **err);
