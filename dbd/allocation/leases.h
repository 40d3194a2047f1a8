/* Leases slices of allocations to the controllers, by the rules in common/allocation/lease.h. For the loop's thread. */
#pragma once

#include "dbd/server/server.h"

struct lender *lender_open(struct server *server);

/* After the lanes have stopped. */
void lender_close(struct lender *lender);

/* Takes a SLICE_REPORT, and its pool. */
void lender_take_report(struct lender *lender, struct message *message);
