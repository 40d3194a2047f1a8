/* The times that reservations held their nodes. What their jobs left idle is worked out from the ledger when asked. */
#pragma once

#include "dbd/ledger/sums.h"
#include "proto/feed.pb-c.h"

/* Queues its row, which replaces the one with the same id and start. */
void tenancies_store(db *link, arena *pool, const char *cluster, const Tenancy *tenancy);

/* Appends a subquery with a row for each resource of each tenancy in the window: the table's columns, and first, last,
 * resource, amount, and the seconds that were used and idle. */
void tenancies_add_use(db_builder *query, const struct book *book, struct window window);

/* Appends a subquery of charge, resource and seconds: idle time, divided evenly among each tenancy's payers. Nobody
 * pays for maintenance. */
void tenancies_add_idle(db_builder *query, const struct book *book, struct window window);
