/* scontrol hold, release, requeue, suspend and resume. */
#include "cluster/admit/admit.h"
#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "cluster/request/handlers.h"
#include "cluster/request/targets.h"
#include "cluster/run/run.h"

static bool check_unfinished(const struct job *job, GError **err)
{
    return !job_is_finished(job) || error_set(err, ERR__JOB_FINISHED, "job %u has ended", job_id(job));
}

static bool check_may_lift_hold(const struct core *core, const Caller *caller, const struct job *job, GError **err)
{
    const bool has_rank = job->status.hold == JOB_STATUS__HOLD__BY_ADMIN ? policy_is_operator(core, caller)
                                                                         : policy_oversees(core, caller, job);
    return !job_is_held_by_overseer(job) || has_rank ||
           error_set(err, ERR__DENIED, "job %u was held by an administrator", job_id(job));
}

/* A hold is the owner's to lift only if it is the owner's own, or is given as such. */
void control_hold(struct core *core, const Caller *caller, struct job *job)
{
    if (policy_is_operator(core, caller))
        job->status.hold = JOB_STATUS__HOLD__BY_ADMIN;
    else if (policy_oversees(core, caller, job) && job->status.hold != JOB_STATUS__HOLD__BY_ADMIN)
        job->status.hold = JOB_STATUS__HOLD__BY_COORDINATOR;
    else if (!job->status.hold)
        job->status.hold = JOB_STATUS__HOLD__BY_USER;
}

static bool hold(struct core *core, const Caller *caller, struct job *job, GError **err)
{
    if (!check_unfinished(job, err))
        return false;
    control_hold(core, caller, job);
    job_changed(core, job);
    return true;
}

static bool set_hold(struct core *core, const Caller *caller, struct job *job, JobStatus__Hold kind, GError **err)
{
    if (!check_unfinished(job, err) || !check_may_lift_hold(core, caller, job, err))
        return false;
    job->status.hold = kind;
    job_changed(core, job);
    return true;
}

static bool hold_for_user(struct core *core, const Caller *caller, struct job *job, GError **err)
{
    return set_hold(core, caller, job, JOB_STATUS__HOLD__BY_USER, err);
}

static bool release(struct core *core, const Caller *caller, struct job *job, GError **err)
{
    return set_hold(core, caller, job, JOB_STATUS__HOLD__NOT_HELD, err);
}

/* A job that has ended no longer counts against any limit, so it must get past them as a new one would. */
static bool check_readmission(struct core *core, const struct job *job, GError **err)
{
    const uint32_t count = job_multiplicity(job);
    return jobs_have_room(core, count, job->component_count, err) &&
           ((job->siblings && !job->siblings->runs_here) || admit_job(core, job, count, err));
}

static bool check_requeue(struct core *core, const struct job *job, GError **err)
{
    if (!job_check_is_here(job, err))
        return false;
    if (job->guest && job_is_finished(job))
        return error_set(err, ERR__MOVED, "%s", job->guest->origin);
    if (job_is_pending(job))
        return error_set(err, ERR__JOB_PENDING, "job %u has not started", job_id(job));
    if (!job_may_requeue(core, job))
        return error_set(err, ERR__DISABLED, "job %u %s", job_id(job),
                         job_is_batch(job) ? "may not be requeued" : "is not a batch job");
    return !job_is_finished(job) || check_readmission(core, job, err);
}

static bool requeue(struct core *core, const Caller *caller G_GNUC_UNUSED, struct job *job, GError **err)
{
    if (!check_requeue(core, job, err))
        return false;
    run_requeue(core, job, JOB_STATE__REQUEUED);
    return true;
}

static bool requeue_held(struct core *core, const Caller *caller, struct job *job, GError **err)
{
    if (!check_requeue(core, job, err))
        return false;
    if (!job_is_held_by_overseer(job))
        job->status.hold = JOB_STATUS__HOLD__BY_REQUEUE;
    return requeue(core, caller, job, err);
}

static bool check_operator(const struct core *core, const Caller *caller, GError **err)
{
    return policy_is_operator(core, caller) || error_set(err, ERR__DENIED, "only an operator may suspend or resume");
}

static bool suspend(struct core *core, const Caller *caller, struct job *job, GError **err)
{
    if (!job_check_is_here(job, err) || !check_operator(core, caller, err) || !job_allows(job, JOB_SUSPEND, err))
        return false;
    run_suspend(core, job);
    return true;
}

static bool resume(struct core *core, const Caller *caller, struct job *job, GError **err)
{
    if (!job_check_is_here(job, err) || !check_operator(core, caller, err) || !job_allows(job, JOB_RESUME, err))
        return false;
    run_resume(core, job);
    return true;
}

static bool (*const actions[])(struct core *core, const Caller *caller, struct job *job, GError **err) = {
    [JOB_CONTROL__ACTION__HOLD] = hold,
    [JOB_CONTROL__ACTION__USER_HOLD] = hold_for_user,
    [JOB_CONTROL__ACTION__RELEASE] = release,
    [JOB_CONTROL__ACTION__REQUEUE] = requeue,
    [JOB_CONTROL__ACTION__REQUEUE_HOLD] = requeue_held,
    [JOB_CONTROL__ACTION__SUSPEND] = suspend,
    [JOB_CONTROL__ACTION__RESUME] = resume,
};

static bool control_target(struct core *core, struct request *request, const struct target *target, GError **err)
{
    const JobControl *order = request->body;
    return actions[order->action](core, request->caller, target->job, err);
}

bool handle_job_control(struct core *core, struct request *request, GError **err)
{
    const JobControl *order = request->body;
    if ((size_t)order->action >= G_N_ELEMENTS(actions) || !actions[order->action])
        return error_set(err, ERR__UNSUPPORTED, "there is no action %d", order->action);
    return targets_act(core, request, order->filter, control_target, err);
}
