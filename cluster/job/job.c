#include "cluster/job/job.h"

#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/node/machine.h"
#include "common/job/ref.h"
#include "common/job/state.h"
#include "common/text/indexset.h"

#define FROM(state) JOB_STATE_BIT(JOB_STATE__##state)
#define FINISHED (JOB_STATES_ALL & ~(FROM(PENDING) | FROM(RUNNING) | FROM(SUSPENDED) | FROM(COMPLETING)))
#define ITS_OUTCOME (-1)

static const struct {
    const char *verb;
    unsigned from;
    int to;
} transitions[] = {
    [JOB_START] = {"start", FROM(PENDING), JOB_STATE__RUNNING},
    [JOB_SUSPEND] = {"suspend", FROM(RUNNING), JOB_STATE__SUSPENDED},
    [JOB_RESUME] = {"resume", FROM(SUSPENDED), JOB_STATE__RUNNING},
    [JOB_END] = {"end", FROM(RUNNING) | FROM(SUSPENDED), JOB_STATE__COMPLETING},
    [JOB_FINISH] = {"finish", FROM(COMPLETING), ITS_OUTCOME},
    [JOB_WITHDRAW] = {"withdraw", FROM(PENDING), ITS_OUTCOME},
    [JOB_REQUEUE] = {"requeue", FINISHED, JOB_STATE__PENDING},
};

bool job_allows(const struct job *job, enum job_transition transition, GError **err)
{
    if (transitions[transition].from & JOB_STATE_BIT(job->status.state))
        return true;
    Err code = job_is_pending(job) ? ERR__JOB_PENDING : job_is_ending(job) ? ERR__JOB_FINISHED : ERR__DISABLED;
    return error_set(err, code, "cannot %s job %u: it is %s", transitions[transition].verb, job_id(job),
                     job_state_name(job->status.state));
}

void job_apply(struct job *job, enum job_transition transition, JobState outcome)
{
    g_assert(job_allows(job, transition, NULL));
    job->status.state = transitions[transition].to == ITS_OUTCOME ? outcome : (JobState)transitions[transition].to;
}

const char *job_name(const struct job *job)
{
    const char *name = spec_name(job->components[0].spec);
    return name ? name : "";
}

bool job_is_active(const struct job *job)
{
    return !job_is_pending(job) && !job_is_finished(job);
}

bool job_is_finished(const struct job *job)
{
    return FINISHED & JOB_STATE_BIT(job->status.state);
}

bool job_is_ending(const struct job *job)
{
    return job->status.state == JOB_STATE__COMPLETING || job_is_finished(job);
}

const JobView *job_remote_view(const struct job *job, size_t component)
{
    const ClaimRecord *claim = job_claim(job);
    return claim && claim->report && component < claim->report->n_components ? claim->report->components[component]
                                                                             : NULL;
}

JobState job_true_state(const struct job *job)
{
    if (!job_is_away(job))
        return job->status.state;
    if (job_claim(job)->recalled)
        return JOB_STATE__COMPLETING;
    return job_remote_view(job, 0) ? job_remote_view(job, 0)->state : JOB_STATE__PENDING;
}

bool job_check_is_here(const struct job *job, GError **err)
{
    return !job_is_away(job) || error_set(err, ERR__MOVED, "%s", job_claim(job)->holder);
}

bool job_may_requeue(const struct core *core, const struct job *job)
{
    return job_is_batch(job) && PB_GET(job_spec(job), requeue, core->conf->job_requeue);
}

int64_t job_start_time(const struct job *job)
{
    const JobView *remote = job_remote_view(job, 0);
    return job->run ? job->run->status.start_ms / 1000 : remote ? remote->start_time : 0;
}

uint64_t job_exit_status(const struct job *job)
{
    const JobView *remote = job_remote_view(job, 0);
    if (job->run)
        return (uint64_t)job->run->status.exit_signal << 32 | job->run->status.exit_code;
    return remote ? (uint64_t)remote->exit_signal << 32 | remote->exit_code : 0;
}

JobState job_component_state(const struct job *job, size_t component)
{
    const Placement *placement = job->components[component].placement;
    const JobView *remote = component > 0 ? job_remote_view(job, component) : NULL;
    if (remote && remote->state != job_remote_view(job, 0)->state)
        return remote->state;
    if (!placement || !placement->final_view)
        return job_true_state(job);
    return placement->n_shares > 0 && job_is_active(job) ? JOB_STATE__COMPLETING : placement->final_view->state;
}

uint32_t job_multiplicity(const struct job *job)
{
    return array_is_remainder(job) ? job->array->waiting_count : 1;
}

uint32_t job_time_limit(const struct job *job)
{
    uint32_t limit = UNLIMITED;
    for (size_t i = 0; i < job->component_count; i++)
        limit = MIN(limit, PB_GET(job->components[i].spec->message, time_limit, UNLIMITED));
    return limit;
}

uint32_t job_elapsed(const struct job *job, int64_t now)
{
    if (!job->run)
        return 0;
    const RunStatus *run = &job->run->status;
    int64_t until = job->status.end_time ? job->status.end_time : now;
    return run->elapsed + (run->segment_start ? MAX(0, until - run->segment_start) : 0);
}

uint32_t job_suspended(const struct job *job, int64_t now)
{
    int64_t until = job->status.end_time ? job->status.end_time : now;
    return MAX(0, until - job->run->status.start_ms / 1000 - job_elapsed(job, now));
}

int64_t job_limit_time(const struct job *job, int64_t now)
{
    uint32_t limit = job_time_limit(job);
    return limit == UNLIMITED ? INT64_MAX : now + (int64_t)limit * 60 - job_elapsed(job, now);
}

const char *job_label(const struct job *job, arena *pool)
{
    const ArrayView *guest = job->guest ? job->guest->array : NULL;
    if (guest)
        return job_id_format((struct job_id_parts){guest->id, .has_task = true, .task = guest->task}, pool);
    if (!job->array)
        return job_id_format((struct job_id_parts){job_id(job)}, pool);
    if (!array_is_remainder(job))
        return job_id_format((struct job_id_parts){job->array->id, true, job->status.array_task}, pool);
    g_autofree char *tasks = indexset_fold(job->array->waiting);
    return job_id_format((struct job_id_parts){job->array->id, .tasks = tasks}, pool);
}

unsigned job_hash(const void *job)
{
    return (unsigned)((const struct job *)job)->status.serial;
}

int64_t job_last_start(const JobSpec *spec)
{
    uint32_t minutes = PB_GET(spec, time_min, PB_GET(spec, time_limit, UNLIMITED));
    return spec->deadline ? spec->deadline - (int64_t)minutes * 60 : INT64_MAX;
}

uint32_t job_grace_minutes(const struct core *core, const struct partition *partition)
{
    return partition && partition->conf->over_time_limit ? partition->conf->over_time_limit
                                                         : core->conf->over_time_limit;
}
