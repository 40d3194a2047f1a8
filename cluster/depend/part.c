/* Dependencies as a part of the controller. */
#include "cluster/base/part.h"
#include "cluster/depend/dependency.h"
#include "cluster/depend/singleton.h"
#include "cluster/depend/watch.h"
#include "cluster/job/view.h"
#include "cluster/run/run.h"
#include "common/text/list.h"

static void init(struct core *core)
{
    core->depends = depends_new();
    core->singletons = singletons_new();
}

static void free_state(struct core *core)
{
    singletons_free(core->singletons);
    depends_free(core->depends);
}

static bool dies_with_dependency(const struct core *core, const struct job *job)
{
    bool by_default = list_contains_any_case(core->conf->dependency_parameters, "kill_invalid_depend") ||
                      list_contains_any_case(core->conf->scheduler.text, "kill_invalid_depend");
    return PB_GET(job_spec(job), kill_on_invalid_dependency, by_default);
}

static const char *find_prerequisite(struct core *core, struct job *job, int64_t *wake)
{
    JobRecord__Condition condition = dependency_review(core, job, wake);
    if (condition != JOB_RECORD__CONDITION__BROKEN)
        return condition == JOB_RECORD__CONDITION__OPEN ? "Dependency" : NULL;
    if (dies_with_dependency(core, job))
        *wake = core->now;
    return "DependencyNeverSatisfied";
}

static int64_t track(struct core *core G_GNUC_UNUSED, struct job *job)
{
    if (!job_is_pending(job))
        g_clear_pointer(&job->dependency, dependency_free);
    return INT64_MAX;
}

static bool cancel_if_broken(struct core *core, struct job *job)
{
    int64_t unused = INT64_MAX;
    if (dependency_review(core, job, &unused) != JOB_RECORD__CONDITION__BROKEN || !dies_with_dependency(core, job))
        return false;
    run_end(core, job, JOB_STATE__CANCELLED);
    return true;
}

static void note_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_CHANGED && !job->guest)
        watches_note_change(core, job);
    else if (event == JOB_UNTRACKED)
        singleton_forget(core, job);
    else if (event == JOB_FREED)
        g_clear_pointer(&job->dependency, dependency_free);
}

static void save(struct core *core, struct job *job, JobRecord *record)
{
    dependency_save(job->dependency, record, core->batch->pool);
}

static void split(struct core *core, struct job *task, const struct job *remainder)
{
    struct dependency *shared = remainder->dependency;
    task->dependency = dependency_copy(core, shared, task);
    if (task == remainder)
        dependency_free(shared);
}

static void describe(const struct core *core G_GNUC_UNUSED, const struct job *job, JobView *view, unsigned details,
                     arena *pool)
{
    if (job->dependency && details & VIEW_DEPENDENCY)
        view->dependency = dependency_describe(job->dependency, pool);
}

const struct part dependency_part = {
    .init = init,
    .free = free_state,
    .settle = watches_recheck,
    .prepare = singleton_track,
    .prerequisite = find_prerequisite,
    .track = track,
    .wake = cancel_if_broken,
    .job_event = note_event,
    .save_job = save,
    .restore_job = dependency_restore,
    .split_job = split,
    .describe_job = describe,
};
