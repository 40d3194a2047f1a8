/* squeue's columns. The getters' context is a struct job_cell_context. */
#pragma once

#include "common/client/table/field.h"

/* Of JobViews. Each row's source names all that it reads, so that squeue asks for no more. */
extern const struct field squeue_job_fields[];

/* Of StepViews. */
extern const struct field squeue_step_fields[];
