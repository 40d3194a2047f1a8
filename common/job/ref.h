/* Jobs and their parts, as users write them: "12", "12_3", "12_[3-5]", "12+1", "12.0", "12_3.batch". */
#pragma once

#include "common/base/pb.h"
#include "proto/job.pb-c.h"
#include "proto/step.pb-c.h"

/* In pool. NULL, with ERR__INVALID_JOB, if text is malformed. */
JobRef *job_ref_parse(const char *text, arena *pool, GError **err);

/* Adds each item of a list, which commas or blanks part, to the filter's jobs. */
bool job_ref_parse_list(const char *list, JobFilter *filter, arena *pool, GError **err);

/* What an id is written from. All but the first member may be left out. */
struct job_id_parts {
    uint32_t id; /* of the job, or of the array or heterogeneous job that it is part of */
    bool has_task;
    uint32_t task;
    const char *tasks; /* in place of one task: a set, which is written in brackets */
    uint32_t throttle; /* follows the set, as in "12_[3-5%2]" */
    bool has_component;
    uint32_t component;
    bool has_step;
    uint32_t step;
};

/* The one place where an id becomes text. In pool. */
char *job_id_format(struct job_id_parts parts, arena *pool);

/* The parts of the id that users know a job or a step by. They borrow from the view. */
struct job_id_parts job_id_of_view(const JobView *job);
struct job_id_parts job_id_of_step(const StepView *step);

/* The ref as job_ref_parse would read it. In pool. */
char *job_ref_format(const JobRef *ref, arena *pool);

/* "0", "batch" or "extern", in pool. */
const char *job_ref_step_name(uint32_t step, arena *pool);
