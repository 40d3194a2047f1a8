#include "cluster/request/step/step_job.h"

#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/request/filter.h"
#include "common/job/state.h"

static struct job *find_task(const struct core *core, const JobRef *ref, GError **err)
{
    JobRef task = *ref;
    task.has_step = false;
    JobFilter filter = JOB_FILTER__INIT;
    filter.n_jobs = 1;
    filter.jobs = &(JobRef *){&task};
    g_autoptr(selection) found = selection_new(core, &filter, 0, err);
    const struct match *match = found ? selection_next(found) : NULL;
    if (found && !match)
        error_set(err, ERR__INVALID_JOB, "job %u has no task %s", ref->id, ref->tasks);
    return match ? match->job : NULL;
}

bool step_job_find(struct step_job *host, const struct core *core, const JobRef *ref, GError **err)
{
    *host = (struct step_job){0};
    host->job = ref->tasks ? find_task(core, ref, err) : jobs_require(core, ref->id, &host->component, err);
    if (!host->job || !job_check_is_here(host->job, err))
        return false;
    host->component = PB_GET(ref, component, host->component);
    return host->component < host->job->component_count ||
           error_set(err, ERR__INVALID_JOB, "job %u has no component %zu", ref->id, host->component);
}

bool step_job_check_running(const struct step_job *host, GError **err)
{
    JobState state = host->job->status.state;
    Err code = state == JOB_STATE__PENDING     ? ERR__JOB_PENDING
               : state == JOB_STATE__SUSPENDED ? ERR__DISABLED
                                               : ERR__JOB_FINISHED;
    return state == JOB_STATE__RUNNING ||
           error_set(err, code, "job %u is %s", job_id(host->job), job_state_name(state));
}

bool step_job_check_user(const struct step_job *host, const Caller *caller, GError **err)
{
    return caller->uid == host->job->status.uid || (caller->is_site_admin && caller->uid == 0) ||
           error_set(err, ERR__DENIED, "job %u belongs to another user", job_id(host->job));
}
