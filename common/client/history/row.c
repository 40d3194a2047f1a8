/* A stored record says how things stood at its last change. The times of what still runs are brought up to the page's
 * as_of, which is when dbd last heard from the cluster. */
#include "common/client/history/row.h"

#include "common/job/state.h"
#include "common/policy/tres.h"

static void set_suspended(JobView *view, int64_t as_of)
{
    int64_t lifetime = view->has_start_time ? PB_GET(view, end_time, as_of) - view->start_time : 0;

    if (view->state == JOB_STATE__SUSPENDED)
        view->suspended_seconds = (uint32_t)MAX(0, lifetime - view->elapsed);
    view->has_suspended_seconds = true;
}

struct history_row *history_job_row(const HistoryPage *page, const JobHistory *history, arena *pool, GError **err)
{
    const JobView *stored = pb_unpack_lenient(pool, &job_view__descriptor, history->view, err);

    if (!stored)
        return NULL;
    struct history_row *row = ARENA_NEW(pool, struct history_row, 1);
    *row = (struct history_row){*stored, NULL, history, history->user_microseconds, history->system_microseconds};

    JobView *view = &row->view;
    view->spec = view->spec ? view->spec : PB_NEW(pool, job_spec);
    view->cluster = view->stand_in ? view->cluster : page->cluster;
    view->state = history->state;
    view->reason = view->reason ? view->reason : "None";
    view->has_priority = true;
    view->has_start_time &= view->state != JOB_STATE__PENDING;
    view->has_end_time = history->has_end_time;
    view->end_time = history->end_time;
    if (view->has_end_time && !view->has_start_time)
        PB_SET(view, start_time, view->end_time);
    if (view->n_allocated == 0 || view->state == JOB_STATE__PENDING) {
        view->n_allocated = 0;
        view->nodes = NULL;
    }
    PB_SET(view, elapsed, (uint32_t)PB_GET(history, elapsed, view->elapsed));
    set_suspended(view, page->as_of);
    return row;
}

static void copy_outcome(JobView *view, const StepView *step, const JobView *job, int64_t as_of)
{
    bool is_over = job_state_is_final(step->state);

    PB_SET(view, state, is_over ? step->state : job->state);
    view->exit_code = step->exit_code;
    view->exit_signal = step->exit_signal;
    PB_SET(view, submit_time, step->start_time);
    PB_SET(view, eligible_time, step->start_time);
    PB_SET(view, start_time, step->start_time);
    view->has_end_time = is_over || job->has_end_time;
    view->end_time = is_over ? step->end_time : job->end_time;

    int64_t lifetime = MAX(0, PB_GET(view, end_time, as_of) - step->start_time);
    PB_SET(view, elapsed,
           is_over ? step->elapsed : (uint32_t)(job->suspended_seconds ? MIN(lifetime, job->elapsed) : lifetime));
    PB_SET(view, suspended_seconds, (uint32_t)CLAMP(lifetime - view->elapsed, 0, job->suspended_seconds));
}

struct history_row *history_step_row(const HistoryPage *page, const struct history_row *job, size_t index, arena *pool,
                                     GError **err)
{
    const StepView *step = pb_unpack_lenient(pool, &step_view__descriptor, job->history->steps[index], err);

    if (!step)
        return NULL;
    struct history_row *row = ARENA_NEW(pool, struct history_row, 1);
    *row = (struct history_row){JOB_VIEW__INIT, step, job->history, step->usage ? step->usage->user_microseconds : 0,
                                step->usage ? step->usage->system_microseconds : 0};

    JobView *view = &row->view;
    view->id = job->view.id;
    PB_SET(view, serial, job->view.serial);
    view->array = job->view.array;
    view->has_het_id = job->view.has_het_id;
    view->het_id = job->view.het_id;
    view->component = job->view.component;
    view->cluster = page->cluster;
    view->spec = PB_NEW(pool, job_spec);
    view->spec->name = step->name;
    view->spec->account = job->view.spec->account;
    view->spec->submit_line = step->spec ? step->spec->submit_line : NULL;
    view->nodes = step->nodes;
    view->allocated = step->allocated;
    view->n_allocated = step->n_allocated;
    PB_SET(view, cpu_count, step->cpu_count);
    PB_SET(view, task_count, step->task_count);
    PB_SET(view, node_count, (uint32_t)tres_count(TRES_LIST(step, allocated), "node"));
    copy_outcome(view, step, &job->view, page->as_of);
    return row;
}

bool history_row_truncate(struct history_row *row, const HistoryQuery *query)
{
    JobView *view = &row->view;
    bool is_outside = view->start_time > query->end_time || PB_GET(view, end_time, INT64_MAX) < query->start_time;

    if (!view->has_start_time)
        return true;
    view->start_time = CLAMP(view->start_time, query->start_time, query->end_time);
    view->end_time = CLAMP(PB_GET(view, end_time, INT64_MAX), view->start_time, query->end_time);
    view->has_end_time = true;
    if (row->step)
        view->elapsed = (uint32_t)MIN(view->elapsed, view->end_time - view->start_time);
    return !row->step || !is_outside;
}
