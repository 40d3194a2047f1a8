/* Learning what becomes of a job, or what would. */
#pragma once

#include "cli/client/client.h"
#include "proto/job.pb-c.h"

/* For --test-only: says on standard error when and where the job would start. */
bool outcome_foretell(client *link, const char *cluster, const Submission *submission, arena *pool, GError **err);

/* Whether a call that failed so is worth making again, for as long as the job may last. If it is, this pauses. */
bool outcome_outlast(const GError *err);

/* The job's components, in pool, once it has started or, with until_ended, once it has ended. Waits through any
 * outage. */
const JobPage *outcome_await(client *link, const char *cluster, uint32_t id, bool until_ended, arena *pool,
                             GError **err);
