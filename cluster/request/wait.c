/* What a command that stays with its job asks: to hear when it starts or ends, and to give its nodes back. */
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/policy/policy.h"
#include "cluster/request/handlers.h"
#include "cluster/request/targets.h"
#include "cluster/run/outcome.h"
#include "cluster/run/run.h"
#include "common/job/state.h"
#include "common/text/indexset.h"

/* What a wait has found: the job to answer with, or else what to wait on. */
struct wait_outcome {
    const struct job *job;
    const void *subject;
};

static uint64_t badness(const struct job *job)
{
    uint64_t status = job_exit_status(job);
    return job_end_badness(job->status.state, (uint32_t)status, status >> 32);
}

static bool is_among(const struct job *job, const bitmap *tasks)
{
    return array_is_remainder(job) ? bitmap_intersects(job->array->waiting, tasks)
                                   : bitmap_test(tasks, job->status.array_task);
}

/* The last of the tasks that has not ended, so that the question is seldom woken in vain; or else the worst. */
static struct wait_outcome find_task(const struct array *array, const bitmap *tasks)
{
    g_autoptr(GPtrArray) jobs = array_jobs(array);
    const struct job *worst = NULL, *open = NULL;
    EACH_ITEM (const struct job, job, jobs) {
        if (!is_among(job, tasks))
            continue;
        if (!job_is_over(job) && (!open || (!array_is_remainder(open) && job->status.serial > open->status.serial)))
            open = job;
        if (!worst || badness(job) > badness(worst))
            worst = job;
    }
    return (struct wait_outcome){open ? open : worst, open};
}

/* The exit codes of tasks that have left the queue are for dbd to give. */
static bool find_named_tasks(const struct array *array, const JobWait *wait, struct wait_outcome *found, GError **err)
{
    g_autoptr(bitmap) tasks = indexset_parse(wait->tasks, INDEXSET_LIMIT, err);
    if (!tasks)
        return false;
    if (array && !bitmap_is_subset(tasks, array->tasks))
        return error_set(err, ERR__NOT_FOUND, "array %u lacks some of the tasks %s", wait->id, wait->tasks);
    *found = array ? find_task(array, tasks) : (struct wait_outcome){0};
    return (found->job && (found->subject || !bitmap_intersects(tasks, array->failed))) ||
           error_set(err, ERR__INVALID_JOB, "the queue has no job %u_%s", wait->id, wait->tasks);
}

/* Even a refusal would tell which tasks it has, and which of them failed. */
static bool is_hidden(const struct core *core, const Caller *caller, const struct array *array)
{
    if (!array || !(core->conf->private_data & PRIVATE_JOBS))
        return false;
    const struct job *job = find_task(array, array->tasks).job;
    return !job || !policy_may_see(core, caller, job);
}

static bool find_end(const struct core *core, const struct request *request, struct wait_outcome *found, GError **err)
{
    const JobWait *wait = request->body;
    const struct array *array = array_find(core, wait->id);
    if (wait->tasks)
        return find_named_tasks(is_hidden(core, request->caller, array) ? NULL : array, wait, found, err);
    if (array && array_has_jobs(array)) {
        *found = (struct wait_outcome){find_task(array, array->tasks).job, array->unfinished ? array : NULL};
        return true;
    }
    const struct job *job = jobs_require(core, wait->id, NULL, err);
    *found = (struct wait_outcome){job, job && !job_is_over(job) ? job : NULL};
    return job != NULL;
}

/* Tasks that failed long before the last one ended have left only this trace. */
static void add_purged_tasks(JobView *view, const struct array *array)
{
    if (bitmap_is_empty(array->failed))
        return;
    if (view->state == JOB_STATE__COMPLETED)
        view->state = JOB_STATE__FAILED;
    PB_SET(view, exit_code, MAX(view->exit_code, array->worst_exit_code));
}

static bool answer_with(struct core *core, struct request *request, const struct job *job, size_t first, size_t end)
{
    JobPage *page = PB_NEW(request->pool, job_page);
    const JobWait *wait = request->body;
    request->reply = page;
    for (size_t i = first; i < end; i++)
        PB_ADD(request->pool, page, jobs, job_view(core, job, i, VIEW_ALL, request->pool));
    if (wait->until_ended && !wait->tasks && job->array && job->array->id == wait->id)
        add_purged_tasks(page->jobs[0], job->array);
    return true;
}

static bool put_off(struct core *core, struct request *request, const void *subject)
{
    request->reply = PB_NEW(request->pool, job_page);
    return request->expired || ((const JobWait *)request->body)->at_once ||
           request_hold(core, request, subject, REQUEST_HOLD_MS);
}

/* Anyone who may see a job may wait for its end. */
static bool await_end(struct core *core, struct request *request, GError **err)
{
    const JobWait *wait = request->body;
    struct wait_outcome found = {0};
    if (!find_end(core, request, &found, err))
        return false;
    const struct job *job = found.job;
    size_t component = wait->has_component ? wait->component : job->array ? 0 : wait->id - job_id(job);
    if (!policy_may_see(core, request->caller, job) || component >= job->component_count)
        return error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no job %u", core->name, wait->id);

    if (job->component_count > 1 && (wait->has_component || component > 0))
        return job_state_is_final(job_component_state(job, component))
                   ? answer_with(core, request, job, component, component + 1)
                   : put_off(core, request, job);
    return found.subject ? put_off(core, request, found.subject)
                         : answer_with(core, request, job, 0, job->component_count);
}

bool handle_job_wait(struct core *core, struct request *request, GError **err)
{
    const JobWait *wait = request->body;
    if (wait->until_ended)
        return await_end(core, request, err);
    const struct job *job = jobs_require(core, wait->id, NULL, err);
    if (!job || !targets_check_rights(core, request->caller, job, err))
        return false;
    return job_true_state(job) != JOB_STATE__PENDING && !job_awaits_prolog(job)
               ? answer_with(core, request, job, 0, job->component_count)
               : put_off(core, request, job);
}

bool handle_job_finish(struct core *core, struct request *request, GError **err)
{
    const JobFinish *finish = request->body;
    struct job *job = jobs_require(core, finish->id, NULL, err);
    if (!job || !targets_check_rights(core, request->caller, job, err))
        return false;
    if (job_is_batch(job))
        return error_set(err, ERR__DISABLED, "batch job %u ends with its script", finish->id);
    if (job->run && job_is_active(job) && finish->has_held_ms) {
        job->attended_from = request->from.site;
        outcome_note_report(job, finish->held_ms, finish);
    }
    if (job->run && job->status.state == JOB_STATE__COMPLETING)
        run_proceed(core, job);
    if (job_is_ending(job))
        return true;
    /* Its command cannot have heard of a start that the origin has not. */
    if (job_remote_view(job, 0))
        return job_check_is_here(job, err);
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
