/* The --test-only of sbatch and srun. */
#pragma once

#include "common/client/client.h"
#include "proto/job.pb-c.h"

/* Says on standard error when and where the job would start on each cluster that may run it, and what it would cost. */
bool test_only_print(client *link, Submission *submission, arena *pool, GError **err);
