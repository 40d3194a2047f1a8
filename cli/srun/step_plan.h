/* Turns srun's options into what the controller and the nodes need to know of the step. */
#pragma once

#include "cli/srun/options.h"
#include "proto/stream.pb-c.h"

/* Each array has an item for each component of the job that the step spans. All of it is in the pool. */
struct step_plan {
    StepRequest *request; /* without its job and stream */
    TaskSetup **setups;
    const struct srun_options **options;
    ProtobufCBinaryData x11_cookie;
};

/* In a job of srun's own the options have shaped the job, and the step takes all of it. */
bool step_plan_make(struct step_plan *plan, const struct srun_line *line, bool own_job, arena *pool, GError **err);
