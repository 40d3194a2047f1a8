/* Daily totals that need more than the ledger: how much CPU time was allocated, down and planned, and how long the jobs
 * that started had waited. They are a cache, without gaps, and end no later than the rollups do. */
#pragma once

#include "dbd/ledger/sums.h"

/* Queues the removal of those that a change from this time on may make untrue. */
void days_discard(db *conn, const struct ledger_state *ledger, int64_t from);

/* Adds the next day, unless it finds that they have reached the rollups' watermark. */
bool days_advance(db *conn, const struct ledger_state *ledger, bool *is_current, GError **err);

/* Cuts a window in three: what lies before the days that are stored, those days, and the rest. Any may be empty. */
enum days_part {
    DAYS_BEFORE,
    DAYS_STORED,
    DAYS_AFTER,
    DAYS_PARTS
};
bool days_cut(db *conn, const struct ledger_state *ledger, struct window window, struct window parts[DAYS_PARTS],
              GError **err);

/* The next two work out, for any window, what the table holds for a day. */

/* Appends a subquery of one row, with the columns allocated, down, planned and wanted: seconds of a resource. */
void days_add_occupancy(db_builder *query, const struct ledger_state *ledger, struct window window,
                        const char *resource);

/* Appends a subquery with the columns account and waits, which holds a struct day_wait for each job that started. */
void days_add_waits(db_builder *query, const struct ledger_state *ledger, struct window window);

/* Both are big-endian. */
struct day_wait {
    uint32_t cpus;
    uint32_t seconds;
};

/* Appends a subquery, named sizes, of the times (since, until) that the cluster had each amount of a resource. */
void days_add_capacity(db_builder *query, const struct ledger_state *ledger, const char *resource);
