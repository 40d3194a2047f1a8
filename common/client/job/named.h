/* Finding the jobs that the operands of a command name, on whichever cluster. */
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
