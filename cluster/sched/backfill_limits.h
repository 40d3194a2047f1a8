/* Counts the jobs that one round looks at, against bf_max_job_test and the like. */
#pragma once

#include "cluster/sched/queue.h"

GHashTable *backfill_limits_new(void);

/* Whether the entry is within every bound. The walk leaves a partition that has reached its own. */
bool backfill_limits_admits(GHashTable *counts, struct walk *walk, const struct entry *entry);
void backfill_limits_spend(GHashTable *counts, const struct conf *conf, const struct entry *entry);
