/* The fields of the jobs and steps in a controller's queue, as squeue names them. The getters' context is a struct
 * job_cell_context. */
#pragma once

#include "common/client/fields/job_cells.h"

/* Of JobViews. Each field's source names all the members that it reads, for listing_ask_for. */
extern const struct field queue_job_fields[];

/* Of StepViews. */
extern const struct field queue_step_fields[];
