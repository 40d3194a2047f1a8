/* The times that reservations held their nodes. What their jobs left idle is worked out from the ledger when asked. */
#pragma once

#include "dbd/ledger/sums.h"
#include "proto/feed.pb-c.h"

/* Queues its row, which replaces the one with the same id and start. */
void reservation_periods_store(db *conn, arena *pool, const char *cluster, const ReservationPeriod *reservation_period);

/* Appends a subquery with a row for each resource of each reservation period in the window: the table's columns, and
 * first, last, resource, amount, and the seconds that were used and idle. */
void reservation_periods_add_use(db_builder *query, const struct ledger_state *ledger, struct window window);

/* Appends a subquery of charge, resource and seconds: idle time, divided evenly among each reservation period's payers.
 * Nobody pays for maintenance. */
void reservation_periods_add_idle(db_builder *query, const struct ledger_state *ledger, struct window window);
