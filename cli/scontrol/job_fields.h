/* The record of a job. Its rows are JobViews, and its context is a struct job_cell_context. */
#pragma once

#include "common/client/table/field.h"

extern const struct field scontrol_job_fields[];
