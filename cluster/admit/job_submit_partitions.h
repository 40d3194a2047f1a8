/* The partitions, in the terms in which job_submit.lua knows them. */
#pragma once

#include "cluster/node/machine.h"
#include "proto/job_submit.pb-c.h"

/* By index, in pool. They borrow from the machine, and lack the state, which alone changes while a core lasts. */
JobSubmitPartition **job_submit_describe_partitions(const struct machine *machine, arena *pool);
uint32_t job_submit_partition_state(const struct partition *partition);
