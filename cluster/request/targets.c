#include "cluster/request/targets.h"

#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/view.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/policy.h"
#include "cluster/request/filter.h"
#include "common/base/envelope.h"
#include "common/job/ref.h"

/* A reply names no more than this many of the jobs that it could not act on. */
#define MAX_FAILURES 1000
#define MAX_REASON_BYTES 1024 /* a reason may quote what the user typed, and all of them must fit in the reply */

struct candidate {
    struct target target;
    const bitmap *tasks;
};

bool targets_check_rights(const struct core *core, const Caller *caller, const struct job *job, GError **err)
{
    if (job_belongs_to(job, caller) || policy_oversees(core, caller, job))
        return true;
    if (!policy_may_see(core, caller, job))
        return error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no job %u", core->name, job_id(job));
    g_autoptr(arena) pool = arena_new();
    const struct naming names = identity_naming(core, caller, pool);
    return error_set(err, ERR__DENIED, "job %u belongs to %s", job_id(job), naming_show(&names, job_owner(job)));
}

static bool names_one_component(const struct match *match)
{
    const struct job *job = match->job;
    return job->component_count > 1 && match->ref && (match->ref->has_component || match->ref->id != job_id(job));
}

/* Acting changes the tables that a selection walks, so the matches are gathered first, one for each job. */
static GArray *gather(selection *found)
{
    GArray *candidates = g_array_new(false, false, sizeof(struct candidate));
    const struct job *last_whole = NULL;
    for (const struct match *match; (match = selection_next(found));) {
        if (job_is_offer(match->job))
            continue;
        bool whole = !names_one_component(match);
        if (match->job == last_whole && match->component > 0)
            continue;
        last_whole = whole ? match->job : NULL;
        struct candidate candidate = {{match->job, match->ref, whole, match->component}, match->tasks};
        g_array_append_val(candidates, candidate);
    }
    return candidates;
}

static void add_failure(JobFailures *report, const char *job, const GError *err, arena *pool)
{
    JobFailure *failure = PB_NEW(pool, job_failure);
    failure->job = job;
    failure->failure = failure_of(err, pool);
    failure->failure->message = arena_printf(pool, "%.*s", MAX_REASON_BYTES, err->message);
    PB_ADD(pool, report, failures, failure);
}

static void add_moved(JobFailures *report, const struct target *target, const char *cluster, arena *pool)
{
    MovedJobs *moved = NULL;
    for (size_t i = 0; i < report->n_moved; i++)
        if (g_str_equal(report->moved[i]->cluster, cluster))
            moved = report->moved[i];
    if (!moved) {
        moved = PB_NEW(pool, moved_jobs);
        moved->cluster = arena_strdup(pool, cluster);
        moved->filter = PB_NEW(pool, job_filter);
        PB_ADD(pool, report, moved, moved);
    }
    JobRef *ref = target->ref ? pb_copy(pool, target->ref) : PB_NEW(pool, job_ref);
    const ArrayView *array = job_array_view(target->job, pool);
    ref->id = array ? array->id : job_id(target->job);
    ref->tasks = array ? arena_printf(pool, "%u", array->task) : NULL;
    if (!target->whole)
        PB_SET(ref, component, target->component);
    PB_ADD(pool, moved->filter, jobs, ref);
}

/* Someone who names a whole array, or no job at all, means those of them that the action makes sense for. */
static bool is_excused(const struct target *target, const GError *err)
{
    Err code = error_code(err);
    bool wrong_state = code == ERR__JOB_FINISHED || code == ERR__JOB_NOT_PENDING || code == ERR__JOB_PENDING;
    bool swept_up = !target->ref || (target->job->array && !target->ref->tasks && target->job->array->unfinished);
    return (swept_up && wrong_state) || (!target->ref && (code == ERR__DENIED || code == ERR__INVALID_JOB));
}

struct sweep {
    struct core *core;
    struct request *request;
    job_action *act;
    JobFailures *report;
};

static void act_on_job(const struct sweep *sweep, const struct target *target)
{
    g_autoptr(GError) err = NULL;
    arena *pool = sweep->request->pool;
    if (targets_check_rights(sweep->core, sweep->request->caller, target->job, &err) &&
        sweep->act(sweep->core, sweep->request, target, &err))
        PB_SET(sweep->report, done, sweep->report->done + 1);
    else if (error_code(err) == ERR__MOVED)
        add_moved(sweep->report, target, err->message, pool);
    else if (!is_excused(target, err) && sweep->report->n_failures < MAX_FAILURES)
        add_failure(sweep->report, job_label(target->job, pool), err, pool);
}

static void act_on_candidate(const struct sweep *sweep, const struct candidate *candidate)
{
    struct target target = candidate->target;
    struct array *array = target.job->array;
    if (!candidate->tasks || job_is_finished(target.job) ||
        !targets_check_rights(sweep->core, sweep->request->caller, target.job, NULL)) {
        act_on_job(sweep, &target);
        return;
    }
    EACH_BIT (task, candidate->tasks) {
        if (bitmap_test(array->waiting, task))
            job_changed(sweep->core, array_split(sweep->core, array, task));
        target.job = array_task_job(array, task);
        act_on_job(sweep, &target);
    }
}

bool targets_act(struct core *core, struct request *request, const JobFilter *filter, job_action *act, GError **err)
{
    g_autoptr(selection) found = selection_new(core, request->caller, filter, 0, err);
    if (!found)
        return false;
    struct sweep sweep = {core, request, act, PB_NEW(request->pool, job_failures)};
    EACH_ITEM (const JobRef, ref, selection_unknown(found)) {
        const char *label = job_ref_format(ref, request->pool);
        g_autoptr(GError) unknown = NULL;
        error_set(&unknown, ERR__INVALID_JOB, "cluster \"%s\" has no job %s", core->name, label);
        add_failure(sweep.report, label, unknown, request->pool);
    }
    request->reply = sweep.report;
    g_autoptr(GArray) candidates = gather(found);
    for (size_t i = 0; i < candidates->len && !request->held_on; i++)
        act_on_candidate(&sweep, &g_array_index(candidates, struct candidate, i));
    return true;
}
