/* The core does no I/O, so its log is read off what it sends to the outbox. */
#pragma once

#include "cluster/base/batch.h"

/* One line for each job's new state and each node's outage; with -v, for each step too. */
void job_log_write(const struct batch *batch);
