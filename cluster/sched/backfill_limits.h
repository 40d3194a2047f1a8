/* Counts the jobs that one round looks at, against bf_max_job_test and its kin. */
#pragma once

#include "cluster/sched/queue.h"

GHashTable *allowance_new(void);

/* Whether the entry is within every bound. The walk leaves a partition that has had its fill. */
bool allowance_admits(GHashTable *counts, struct walk *walk, const struct entry *entry);
void allowance_spend(GHashTable *counts, const struct conf *conf, const struct entry *entry);
