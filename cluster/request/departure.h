/* What a controller does as its site, or another, leaves the rest. */
#pragma once

#include "cluster/base/state.h"
#include "cluster/job/job.h"

/* After each policy. before is the departure of this cluster's site in the last one, or NULL. */
void departure_follow(struct core *core, const Departure *before);

/* Whether a pending job must wait until the site has left, or else there would always be one that draws on an
 * allocation. Afterwards none covers it. */
#define SITE_LEAVING "SiteLeaving"
bool departure_holds_back(const struct core *core, const struct job *job);
