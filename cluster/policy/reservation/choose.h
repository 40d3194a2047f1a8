/* Finds the nodes for a reservation that is being made or changed. */
#pragma once

#include "cluster/policy/reservation/calendar.h"

/* Checks that the draft's nodes are free for its time: of other reservations, and of jobs that are running. If count
 * is not 0, it first gives the draft that many, keeping those that it has where it can. */
bool reservation_choose_nodes(struct core *core, struct reservation *draft, uint32_t count, GError **err);
