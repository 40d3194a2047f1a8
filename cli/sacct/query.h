/* Turns sacct's options into a query for dbd. */
#pragma once

#include "cli/sacct/options.h"

/* In pool. It asks for no extras: the caller adds those that its columns need. */
HistoryQuery *sacct_query_new(const struct sacct_options *options, const client *link, int64_t now, arena *pool,
                              GError **err);
