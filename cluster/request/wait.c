/* What a command that stays with its job asks: to hear when it starts or ends, and to give its allocation back. */
#include "cluster/chore/bracket.h"
#include "cluster/fed/roam.h"
#include "cluster/job/array.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/request/handlers.h"
#include "cluster/request/targets.h"
#include "cluster/run/run.h"

static uint64_t badness(const struct job *job)
{
    return job_exit_status(job) * 2 + (job->status.state != JOB_STATE__COMPLETED);
}

static struct job *worst_task(const struct array *array)
{
    g_autoptr(GPtrArray) jobs = array_jobs(array);
    struct job *worst = NULL;
    EACH_ITEM (struct job, job, jobs)
        if (!worst || badness(job) > badness(worst))
            worst = job;
    return worst;
}

/* Tasks that failed long before the last one ended have left only this trace. */
static void add_purged_tasks(JobView *view, const struct array *array)
{
    if (bitmap_is_empty(array->failed))
        return;
    if (view->state == JOB_STATE__COMPLETED)
        view->state = JOB_STATE__FAILED;
    if (!view->exit_signal)
        PB_SET(view, exit_code, MAX(view->exit_code, array->worst_exit_code));
}

bool handle_job_wait(struct core *core, struct request *request, GError **err)
{
    const JobWait *wait = request->body;
    const struct array *array = wait->until_ended ? array_find(core, wait->id) : NULL;
    const struct job *job =
        array && array_has_jobs(array) ? worst_task(array) : jobs_require(core, wait->id, NULL, err);
    if (!job || !targets_check_rights(core, request->caller, job, err))
        return false;

    JobPage *page = PB_NEW(request->pool, job_page);
    request->reply = page;
    bool reached = array               ? array->unfinished == 0
                   : wait->until_ended ? job_is_finished(job)
                                       : roam_true_state(job) != JOB_STATE__PENDING && !job_awaits_prolog(job);
    if (!reached)
        return request->expired || request_hold(core, request, array ? (const void *)array : job, REQUEST_HOLD_MS);
    for (size_t i = 0; i < job->component_count; i++)
        PB_ADD(request->pool, page, jobs, job_view(core, job, i, VIEW_ALL, request->pool));
    if (array)
        add_purged_tasks(page->jobs[0], array);
    return true;
}

bool handle_job_finish(struct core *core, struct request *request, GError **err)
{
    const JobFinish *finish = request->body;
    struct job *job = jobs_require(core, finish->id, NULL, err);
    if (!job || !targets_check_rights(core, request->caller, job, err))
        return false;
    if (job_is_batch(job))
        return error_set(err, ERR__DISABLED, "batch job %u ends with its script", finish->id);
    if (job_is_ending(job))
        return true;
    /* Its command cannot have heard of a start that the origin has not. */
    if (roam_mirror(job, 0))
        return roam_check_at_home(job, err);
    if (job_is_pending(job)) {
        PB_SET(&job->status, cancelled_by, request->caller->uid);
        run_end(core, job, JOB_STATE__CANCELLED);
        return true;
    }
    job->run->status.exit_code = finish->exit_code;
    job->run->status.exit_signal = finish->exit_signal;
    run_end(core, job, finish->exit_code || finish->exit_signal ? JOB_STATE__FAILED : JOB_STATE__COMPLETED);
    return true;
}
