/* When the controller's clock is corrected, the times in the unfinished jobs' records move with it, so that no job has
 * waited or run for any longer or shorter than before. */
#pragma once

#include "proto/store.pb-c.h"

void clock_step_job(JobRecord *record, int64_t step_ms);
