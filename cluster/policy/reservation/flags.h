/* A reservation's flags, and the lists of names that an update can add to or take from. */
#pragma once

#include "cluster/policy/reservation/calendar.h"

bool reservation_parse_flags(const char *text, unsigned *flags, GError **err);
const char *reservation_format_flags(unsigned flags, arena *pool); /* NULL for none */

/* Seconds between the starts of a reservation with those flags; 0 if it does not recur. */
int64_t reservation_period(unsigned flags);

/* "a,b" replaces the list, "+a,-b" changes it, and NULL leaves it. An empty result is NULL. */
bool reservation_change_list(const char **list, const char *change, arena *pool, GError **err);
