/* The nodes and partitions of a slurm.conf. */
#pragma once

#include "common/conf/conf.h"

/* Prints the totals, a row for each kind of node, and a row for each partition. */
bool inventory_print(const struct conf *conf, GError **err);
