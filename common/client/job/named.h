/* Finding jobs by the ids that users write. A job's origin, the cluster that it was submitted to, answers for it. */
#pragma once

#include "common/client/client.h"
#include "proto/history.pb-c.h"

struct named_job {
    JobRef *ref;
    const char *origin;
};

/* An array of struct named_job, which are in pool. An operand is a list of ids, or "ID;CLUSTER" as sbatch prints it.
 * An id in the local federation tells its origin; any other is taken to be of cluster, or if that is NULL of the local
 * one. Steps are refused. */
GPtrArray *named_jobs(client *link, char **operands, const char *cluster, arena *pool, GError **err);

/* Asks for the last run of each of its tasks or components, wherever that was. In pool. */
HistoryQuery *named_job_history(const struct named_job *job, arena *pool);

/* Sets ERR__INVALID_JOB, for a job that the history lacks. */
bool named_job_is_unknown(const struct named_job *job, GError **err);

/* Fills an empty array with a JobView, in pool, for each of the job's tasks or components: from the queue or, once all
 * have left it, from history. Fails with ERR__INVALID_JOB if there are none. */
bool named_job_find(client *link, const struct named_job *job, GPtrArray *views, arena *pool, GError **err);

/* Likewise, from history alone. */
bool named_job_find_in_history(client *link, const struct named_job *job, GPtrArray *views, arena *pool, GError **err);
