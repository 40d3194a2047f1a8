/* Past jobs and their steps in the shape that Slurm 22.05 gives them in sacct --json. */
#pragma once

#include <jansson.h>

#include "common/client/history/row.h"

/* The object of a step, or of a job without its "steps". The caller owns it. */
json_t *history_row_json(const struct history_row *row);
