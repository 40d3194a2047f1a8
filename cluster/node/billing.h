/* TRESBillingWeights: what resources count for in the ledger. */
#pragma once

#include "cluster/node/machine.h"
#include "common/policy/weights.h"

/* The weights that a setting of slurm.conf spells out. */
struct weights billing_weights(const struct core *core, const char *text);

/* The billing weight of resources in a partition. */
double billing_of(const struct core *core, const struct partition *partition, Tres *const *resources, size_t count);

/* What a whole node is billed as: the most that any of its partitions would charge for it. */
uint64_t billing_of_node(const struct core *core, const struct node *node);
