/* Chooses nodes for a whole job: select/ does so for one component. */
#pragma once

#include "cluster/job/job.h"
#include "cluster/select/place.h"

/* Like place_shape, for each of a job's components, on nodes of its own. The search's partition is the first
 * component's; the others take the first of their own that has room. The search needs candidates, and no shape. */
const Placement **place_job(const struct job *job, struct search search, arena *pool);

/* How many of a licence the job's components ask for together. */
uint64_t licenses_wanted(const struct job *job, const struct license *license);

bool lookahead_has_licenses(const struct lookahead *lookahead, const struct job *job);
