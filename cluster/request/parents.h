/* Checks a dependency that a request brings, against this cluster's jobs and those of the others. */
#pragma once

#include "cluster/base/request.h"
#include "cluster/job/job.h"

/* Sets *dependency, which stays NULL for no text and which the caller frees even on failure. If a job that it names is
 * on another cluster, the request is held for a moment, until that one answers: the caller must then change nothing.
 * A cluster that stays silent is given the benefit of the doubt. */
bool parents_resolve(struct core *core, struct request *request, const char *text, struct job *job,
                     struct dependency **dependency, GError **err);
