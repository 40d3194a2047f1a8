/* What an edit does to a record, in words, for the plan and the audit trail. */
#pragma once

#include "dbd/catalog/catalog.h"

/* "Fairshare=10 MaxJobs=", in pool: the attributes that change, as they were and as they will be. NULL for a record
 * that did not or will not exist, and if there is nothing to say beyond its name. */
const char *difference_old(arena *pool, const struct record *record);
const char *difference_new(arena *pool, const struct record *record);
