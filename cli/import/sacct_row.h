/* The meaning of one row of sacct's. What it builds is in pool, and borrows the cells. Errors name the column. */
#pragma once

#include "cli/import/sacct_columns.h"
#include "proto/step.pb-c.h"

/* Who the row is about: "12", "12_3", "12+1" or a step of one, as in "12_3.batch". */
struct sacct_subject {
    uint32_t leader;
    uint32_t part;
    char joint;       /* '_', '+' or 0 */
    const char *step; /* or NULL */
};

bool sacct_row_is_waiting(const struct sacct_cells *row);
bool sacct_row_subject(const struct sacct_cells *row, struct sacct_subject *subject, GError **err);

/* Neither has a serial yet. */
JobView *sacct_row_job(const struct sacct_cells *row, const struct sacct_subject *subject, arena *pool, GError **err);
StepView *sacct_row_step(const struct sacct_cells *row, const struct sacct_subject *subject, arena *pool, GError **err);
