/* What a pending job waits for: "afterok:12:13,after:14+5", or with ? for "any one of these". */
#pragma once

#include "cluster/job/job.h"

struct watch;

/* Starts the watches for job's terms. The job need not have an id yet. */
struct dependency *dependency_parse(struct core *core, const char *text, struct job *job, GError **err);

/* The same terms, as far along, for a task that leaves its array's remainder. NULL stays NULL. */
struct dependency *dependency_copy(struct core *core, const struct dependency *original, struct job *job);

/* dependency may be NULL. */
void dependency_free(struct dependency *dependency);

/* A watch that another cluster has yet to answer, or NULL. */
const struct watch *dependency_unanswered(struct core *core, const struct dependency *dependency);

/* Refuses a job that never existed, and one that in turn waits for this job. */
bool dependency_check(struct core *core, const struct dependency *dependency, const struct job *job, GError **err);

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
