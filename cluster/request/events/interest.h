/* Which events one reader wants and may see. It borrows nothing from the core, so any thread can ask it. */
#pragma once

#include "cluster/base/state.h"

typedef struct interest interest;

/* Borrows the query and the caller, and uses pool for as long as it lasts. */
interest *interest_new(const struct core *core, const Caller *caller, const EventQuery *query, arena *pool,
                       GError **err);
void interest_free(interest *wanted);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(interest, interest_free)

bool interest_covers(const interest *wanted, const Event *event);

/* The page, with the names by which the reader knows people. */
const EventPage *interest_name_people(const interest *wanted, const EventPage *page);
