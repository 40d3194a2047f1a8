/* What must hold of a partition once all of its keys are in, whether they come from slurm.conf or from scontrol. */
#pragma once

#include "common/conf/partition.h"

bool partition_check(const struct partition_conf *partition, GError **err);
