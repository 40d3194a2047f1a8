#include "cluster/request/step/step_job.h"

#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "cluster/request/filter.h"
#include "common/job/state.h"

static struct job *find_task(const struct core *core, const Caller *caller, const JobRef *ref, GError **err)
{
    JobRef task = *ref;
    task.has_step = false;
    JobFilter filter = JOB_FILTER__INIT;
    filter.n_jobs = 1;
    filter.jobs = &(JobRef *){&task};
    g_autoptr(selection) found = selection_new(core, caller, &filter, 0, err);
    const struct match *match = found ? selection_next(found) : NULL;
    if (found && !match)
        error_set(err, ERR__INVALID_JOB, "job %u has no task %s", ref->id, ref->tasks);
    return match ? match->job : NULL;
}

static struct job *find_job(const struct core *core, const Caller *caller, uint32_t id, GError **err)
{
    struct job *job = jobs_find(core, id);
    if (job && policy_may_see(core, caller, job))
        return job;
    error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no job %u", core->name, id);
    return NULL;
}

bool step_job_find(struct step_job *target, const struct core *core, const Caller *caller, const JobRef *ref,
                   GError **err)
{
    struct job *job = ref->tasks ? find_task(core, caller, ref, err) : find_job(core, caller, ref->id, err);
    if (!job || !job_check_is_here(job, err))
        return false;
    *target = (struct step_job){job, PB_GET(ref, component, ref->tasks ? 0 : ref->id - job_id(job))};
    return target->component < target->job->component_count ||
           error_set(err, ERR__INVALID_JOB, "job %u has no component %zu", ref->id, target->component);
}

bool step_job_check_running(const struct step_job *target, GError **err)
{
    JobState state = target->job->status.state;
    Err code = state == JOB_STATE__PENDING     ? ERR__JOB_PENDING
               : state == JOB_STATE__SUSPENDED ? ERR__DISABLED
                                               : ERR__JOB_FINISHED;
    return state == JOB_STATE__RUNNING ||
           error_set(err, code, "job %u is %s", job_id(target->job), job_state_name(state));
}

bool step_job_check_user(const struct step_job *target, const Caller *caller, GError **err)
{
    return job_runs_as(target->job, caller) || (caller->is_site_admin && caller->uid == 0) ||
           error_set(err, ERR__DENIED, "job %u belongs to another user", job_id(target->job));
}

bool step_job_check_entry(const struct step_job *target, const struct core *core, const Caller *caller, GError **err)
{
    return step_job_check_user(target, caller, err) && policy_check_guest(core, caller, job_login(target->job), err);
}
