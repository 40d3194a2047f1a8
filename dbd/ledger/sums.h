/* The ledger summed over any window, to the second: rollups where they fit, and segments at the edges. */
#pragma once

#include "dbd/ledger/state.h"

#define DAY INT64_C(86400)

/* The resource in which rollups count job sizes. */
#define ROLLUP_SIZE_RESOURCE "cpu"

/* The lengths of the rollups, in seconds, from the shortest. Each is a multiple of the one before. */
#define ROLLUP_LEVELS 4
extern const int64_t rollup_spans[ROLLUP_LEVELS];

/* The start of the span that holds a time. */
int64_t rollup_floor(int64_t when, int64_t span);

/* From its start up to, but without, its end. */
struct window {
    int64_t start;
    int64_t end;
};

/* Appends a subquery of segments that overlap the window, with the columns first and last: the part that lies in the
 * window and before the ledger's as_of time. One that took no time is there if it began in the window. */
void sums_add_segments(db_builder *query, const struct ledger_state *ledger, struct window window);

/* Runs a query that groups or joins what the functions below append. The planner takes an array to have ten items, and
 * would sort them, or look each one up; this has it use hash tables. */
db_rows *sums_query(db *conn, struct db_statement query, GError **err);

/* Appends a subquery with the columns charge, resource, seconds (times the amount in use) and decayed (what those count
 * for at the window's end). It has several rows for a charge and resource, which the caller adds up. */
void sums_add_usage(db_builder *query, const struct ledger_state *ledger, struct window window);

/* Appends a subquery with the columns charge, size (in a resource), jobs (runs that began so in the window) and
 * seconds, which the caller adds up. Partition, serial, run and component follow, and are NULL in what was rolled. */
void sums_add_sizes(db_builder *query, const struct ledger_state *ledger, struct window window, const char *resource);

/* Appends a subquery with the same columns, and a row for each run that had a charge and a size in the window but did
 * not begin so in it. Their seconds are 0. */
void sums_add_continued(db_builder *query, const struct ledger_state *ledger, struct window window,
                        const char *resource);

/* Widens a window to hold all of a cluster's segments, of which an open one ends now. */
bool sums_widen(db *conn, const char *cluster, int64_t now, struct window *extent, GError **err);
