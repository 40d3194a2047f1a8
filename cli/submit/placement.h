/* Which of the clusters that -M lists gets a job. */
#pragma once

#include "cli/client/client.h"
#include "proto/job.pb-c.h"

/* The one that can start it soonest, the first listed winning a tie; without -M, the local one. Narrows the
 * submission to that cluster, whose name link owns. NULL, with each cluster's reason, if none takes the job. */
const char *placement_choose(client *link, Submission *submission, arena *pool, GError **err);
