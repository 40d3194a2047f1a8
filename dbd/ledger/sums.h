/* The ledger summed over any window, to the second: rollups where they fit, and segments at the edges. */
#pragma once

#include "dbd/ledger/book.h"

/* From its start up to, but without, its end. */
struct window {
    int64_t start;
    int64_t end;
};

/* Appends a subquery of segments that overlap the window, with the columns first and last: the part that lies in the
 * window and before the cluster's last word. One that took no time is there if it began in the window. */
void sums_add_segments(db_builder *query, const struct book *book, struct window window);

/* Appends a subquery with the columns charge, resource, seconds (times the amount in use) and decayed (what those count
 * for at the window's end). It has several rows for a charge and resource, which the caller adds up. */
void sums_add_usage(db_builder *query, const struct book *book, struct window window);
