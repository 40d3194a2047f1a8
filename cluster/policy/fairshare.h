/* The figures that all waiting jobs are ranked by. They change only together with every job's priority, so that two
 * jobs are never compared by figures from different moments. */
#pragma once

#include "cluster/node/machine.h"
#include "common/policy/tree.h"
#include "common/policy/tres.h"

struct priority_inputs *priority_inputs_new(void);
void priority_inputs_free(struct priority_inputs *priority_inputs);

/* The tree has changed. The caller has the jobs ranked afresh. */
void priority_inputs_forget(struct priority_inputs *priority_inputs);

/* Takes new usage into account at once, unless that was done only just now; then a later tick does. */
void priority_inputs_note_usage(struct core *core);
void priority_inputs_tick(struct core *core);

double fairshare_factor(struct core *core, const struct tree_node *node);

/* The moment as of which jobs' ages count. */
int64_t priority_age_time(const struct core *core);

/* All that a partition's nodes have, with the cluster's licences. */
struct tres_list partition_capacity(const struct core *core, const struct partition *partition);
