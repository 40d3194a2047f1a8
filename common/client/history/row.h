/* One run of a job, or one of its steps, from dbd's history: what sacct shows as a line. */
#pragma once

#include "common/base/pb.h"
#include "proto/history.pb-c.h"
#include "proto/step.pb-c.h"

struct history_row {
    /* As it is shown: only times that have come are set. In a step's row it holds the step's values, and lacks
     * whatever only jobs have. */
    JobView view;
    const StepView *step; /* NULL in a job's row */
    const JobHistory *history;
    uint64_t user_microseconds;
    uint64_t system_microseconds;
};

/* These are in pool. NULL, with err set, if the stored record cannot be read. */
struct history_row *history_job_row(const HistoryPage *page, const JobHistory *history, arena *pool, GError **err);
struct history_row *history_step_row(const HistoryPage *page, const struct history_row *job, size_t index, arena *pool,
                                     GError **err);

/* Cuts its times to the query's window. False if it is a step that lies outside. */
bool history_row_truncate(struct history_row *row, const HistoryQuery *query);
