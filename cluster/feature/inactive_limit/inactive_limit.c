/* A job that srun or salloc holds is cancelled if nothing is heard of that command for InactiveLimit, as when its
 * host has failed. A running step counts as word, since a node ends a step whose srun is gone. Silence counts
 * only while the command could have been heard: not through an outage of its fedd, the bus or this controller. */
#include "cluster/job/job.h"

#include "cluster/base/part.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/node/machine.h"
#include "cluster/request/step/step_job.h"
#include "cluster/run/fedd_link.h"
#include "cluster/run/run.h"
#include "cluster/run/step.h"
#include "common/conf/conf.h"

static bool could_have_been_heard(const struct core *core, const struct job *job)
{
    const int64_t since = MAX(fedd_link_open_since(core, job), core->machine->listening_since);
    return since <= core->now - core->conf->inactive_limit;
}

/* When the job must next have been attended. INT64_MAX if it need not be. */
static int64_t deadline(struct core *core, struct job *job)
{
    if (!job->status.attended || core->conf->inactive_limit == 0 || job_is_ending(job) || job_is_away(job))
        return INT64_MAX;
    int64_t listening_since = MAX(job->status.submit_time, core->started_at);
    return MAX(job->attended_at, listening_since) + core->conf->inactive_limit;
}

static void note_heard(struct core *core, struct job *job)
{
    job->attended_at = core->now;
    job_reconsider(core, job);
}

static bool runs_tasks(const struct job *job)
{
    if (job->run)
        EACH_ITEM (const struct step, step, job->run->steps)
            if (step_id(step) != SPECIAL_STEP__EXTERN)
                return true;
    return false;
}

static bool wake(struct core *core, struct job *job)
{
    if (deadline(core, job) > core->now)
        return false;
    if (runs_tasks(job) || !could_have_been_heard(core, job))
        note_heard(core, job);
    else
        run_end(core, job, JOB_STATE__CANCELLED);
    return true;
}

static bool handle_attend(struct core *core, struct request *request, GError **err)
{
    struct step_job target;
    if (!step_job_find(&target, core, request->caller, request->body, err) ||
        !step_job_check_user(&target, request->caller, err))
        return false;
    target.job->attended_from = request->from.site;
    if (!job_is_ending(target.job))
        note_heard(core, target.job);
    return true;
}

static const struct verb_row verbs[] = {
    {VERB__JOB_ATTEND, handle_attend},
    {0},
};

const struct part inactive_limit_part = {
    .verbs = verbs,
    .track = deadline,
    .wake = wake,
};
