/* Leases slices of allocations to the controllers, by the rules in common/allocation/lease.h. For the loop's thread. */
#pragma once

#include "dbd/server/server.h"

struct lease_manager *lease_manager_open(struct server *server);

/* After the workers have stopped. */
void lease_manager_close(struct lease_manager *lease_manager);

/* Takes a SLICE_REPORT, and its pool. */
void lease_manager_take_report(struct lease_manager *lease_manager, struct message *message);
