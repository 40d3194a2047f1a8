/* A line of sacct: a job's run, or one of its steps. */
#pragma once

#include "common/base/pb.h"
#include "proto/history.pb-c.h"
#include "proto/step.pb-c.h"

struct sacct_row {
    /* As it is shown: only times that have come are set. In a step's row it holds the step's values, and lacks
     * whatever only jobs have. */
    JobView view;
    const StepView *step; /* NULL in a job's row */
    const JobHistory *history;
    uint64_t user_microseconds;
    uint64_t system_microseconds;
};

/* These are in pool. NULL, with err set, if the stored record cannot be read. */
struct sacct_row *sacct_job_row(const HistoryPage *page, const JobHistory *history, arena *pool, GError **err);
struct sacct_row *sacct_step_row(const HistoryPage *page, const struct sacct_row *job, size_t index, arena *pool,
                                 GError **err);

/* Cuts its times to the query's window. False if it is a step that lies outside. */
bool sacct_row_truncate(struct sacct_row *row, const HistoryQuery *query);
