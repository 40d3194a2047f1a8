/* What a pending job waits for: "afterok:12:13,after:14+5", or with ? for "any one of these". */
#pragma once

#include "cluster/job/job.h"

/* The same terms, as far along, for a task that leaves its array's remainder. NULL stays NULL. */
struct dependency *dependency_copy(struct core *core, const struct dependency *original, struct job *job);

/* dependency may be NULL. */
void dependency_free(struct dependency *dependency);

/* Whether each task of an array waits for something different. */
bool dependency_is_per_task(const struct dependency *dependency);

bool dependency_is_singleton(const struct dependency *dependency);

/* Brings the job's terms up to date, and drops its dependency once that is met. Lowers *wake to the time, if any, at
 * which a term will be met without news. */
JobRecord__Condition dependency_review(struct core *core, struct job *job, int64_t *wake);

/* The terms that are not met, as squeue shows them. */
const char *dependency_describe(const struct dependency *dependency, arena *pool);

void dependency_save(const struct dependency *dependency, JobRecord *record, arena *pool);
bool dependency_restore(struct core *core, struct job *job, const JobRecord *record, GError **err);

/* Checks the dependency that a request brings. Sets *dependency, which stays NULL for no text and which the caller
 * frees even on failure. If a job that it names is on another cluster, the request is held for a moment, until that one
 * answers: the caller must then change nothing. A cluster that stays silent is given the benefit of the doubt. */
bool dependency_resolve(struct core *core, struct request *request, const char *text, struct job *job,
                        struct dependency **dependency, GError **err);
