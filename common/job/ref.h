/* Jobs and their parts, as users write them: "12", "12_3", "12_[3-5]", "12+1", "12.0", "12_3.batch". */
#pragma once

#include "common/base/pb.h"
#include "proto/job.pb-c.h"

/* In pool. NULL, with ERR__INVALID_JOB, if text is malformed. */
JobRef *job_ref_parse(const char *text, arena *pool, GError **err);

/* Adds each item of a list, which commas or blanks part, to the filter's jobs. */
bool job_ref_parse_list(const char *list, JobFilter *filter, arena *pool, GError **err);

/* In pool. */
char *job_ref_format(const JobRef *ref, arena *pool);

/* "0", "batch" or "extern", in pool. */
const char *job_ref_step_name(uint32_t step, arena *pool);
