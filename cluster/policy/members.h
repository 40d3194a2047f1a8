/* This cluster's place in its federation, according to the last policy. */
#pragma once

#include "cluster/base/state.h"
#include "cluster/job/job.h"
#include "proto/policy.pb-c.h"

/* NULL unless that cluster is in this one's federation. */
const Member *members_find(const struct core *core, const char *cluster);

/* All of them, this one included; none outside a federation. */
Member *const *members_all(const struct core *core, size_t *count);

/* The interned name of the other member where this job id originates, or NULL if it could only be from here. */
const char *members_origin(const struct core *core, uint32_t job_id);

/* That of this cluster's site; NULL if it has never begun to leave the others. */
const Departure *members_departure(const struct core *core);

/* Whether a cluster is at another site than this one, which must have a departure. */
bool members_is_foreign(const struct core *core, const char *cluster);

/* Whether that cluster's site has left the others, or this one's has left that. */
bool members_is_parted(const struct core *core, const char *cluster);

/* Whether a job's --clusters and --cluster-constraint let that cluster run it. With neither, it stays at this site. */
bool members_permitted(const struct core *core, const JobSpec *spec, const char *cluster, bool at_this_site);

/* Refuses a constraint that names a feature which no member has. */
bool members_check_features(const struct core *core, const JobSpec *spec, GError **err);

/* Whether this cluster may take a new job: it is permitted, and neither draining nor inactive. */
bool members_check_accepts(const struct core *core, const JobSpec *spec, GError **err);
