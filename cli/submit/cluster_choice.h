/* Which cluster a job is handed to. Within a federation that is only its origin: the job is offered to all the clusters
 * that may run it, and runs where there is room first. Between clusters that share none, the choice is final. */
#pragma once

#include "common/client/client.h"
#include "proto/job.pb-c.h"

/* Sets *origin to a name that link owns. NULL, with each cluster's reason, if none can run the job. */
const Submitted *cluster_choice_submit(client *link, Submission *submission, const char **origin, arena *pool,
                                       GError **err);

/* For --test-only: says on standard error when and where the job would start on each cluster that may run it. */
bool cluster_choice_foretell(client *link, Submission *submission, arena *pool, GError **err);
