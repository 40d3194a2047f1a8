/* The figures that all waiting jobs are ranked by. They change only together with every job's priority, so that two
 * jobs are never compared by figures from different moments. */
#pragma once

#include "cluster/node/machine.h"
#include "common/policy/tree.h"
#include "common/policy/tres.h"

struct ranking *ranking_new(void);
void ranking_free(struct ranking *ranking);

/* The tree has changed. The caller has the jobs ranked afresh. */
void ranking_forget(struct ranking *ranking);

/* Takes new usage into account at once, unless that was done only just now; then a later tick does. */
void ranking_note_usage(struct core *core);
void ranking_tick(struct core *core);

double ranking_fairshare(struct core *core, const struct tree_node *node);

/* The moment as of which jobs' ages count. */
int64_t ranking_time(const struct core *core);

/* All that a partition's nodes have, with the cluster's licences. */
struct tres_list ranking_capacity(const struct core *core, const struct partition *partition);
