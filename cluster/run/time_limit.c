#include "cluster/run/time_limit.h"

#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/node/machine.h"
#include "cluster/policy/policy.h"
#include "cluster/run/run.h"
#include "cluster/run/step.h"

#define NEVER INT64_MAX

/* Seconds that a job that has started may run. */
static int64_t cutoff_seconds(const struct core *core, const struct job *job)
{
    uint32_t grace = job_grace_minutes(core, machine_partition(core->machine, job->components[0].placement->partition));
    uint32_t limit = job_time_limit(job);
    return limit == UNLIMITED || grace == UNLIMITED ? NEVER : ((int64_t)limit + grace) * 60;
}

static int64_t cutoff_time(const struct core *core, const struct job *job)
{
    int64_t seconds = cutoff_seconds(core, job);
    return seconds == NEVER ? NEVER : core->now + seconds + job->run->status.launch_delay - job_elapsed(job, core->now);
}

/* The nodes keep the limit too, for when the controller is away. */
static void share_cutoff(struct core *core, struct job *job)
{
    RunStatus *run = &job->run->status;
    int64_t seconds = cutoff_seconds(core, job);
    if (seconds != PB_GET(run, cutoff, NEVER)) {
        run->has_cutoff = seconds != NEVER;
        run->cutoff = run->has_cutoff ? seconds : 0;
        PB_SET(run, cutoff_set_at, job_elapsed(job, core->now));
        job_touched(core, job);
    }
    EACH_ITEM (struct step, step, job->run->steps)
        step_review_terms(core, step);
}

static int64_t warning_time(const struct core *core, const struct job *job)
{
    int64_t limit = job_limit_time(job, core->now);
    bool wanted =
        job_spec(job)->warning_signal && !job->run->status.warned && !job_awaits_prolog(job) && limit != NEVER;
    return wanted ? limit - job_spec(job)->warning_seconds : NEVER;
}

static int64_t deadline_time(const struct job *job)
{
    int64_t last_start = job_last_start(job_spec(job));
    return last_start == NEVER ? NEVER : last_start + 1;
}

int64_t time_limit_track(struct core *core, struct job *job)
{
    if (job->run && !job_is_ending(job))
        share_cutoff(core, job);
    if (job->status.state == JOB_STATE__RUNNING)
        return MIN(cutoff_time(core, job), warning_time(core, job));
    return job_is_pending(job) && !job_is_away(job) ? deadline_time(job) : NEVER;
}

static void warn(struct core *core, struct job *job)
{
    const JobSpec *spec = job_spec(job);
    job->run->status.warned = true;
    run_signal(core, job, spec->warning_signal, spec->warn_batch_only ? SIGNAL_BATCH_SHELL : SIGNAL_STEPS);
    job_changed(core, job);
}

bool time_limit_wake(struct core *core, struct job *job)
{
    if (time_limit_track(core, job) > core->now)
        return false;
    if (job_is_offer(job))
        jobs_remove(core, job);
    else if (job_is_pending(job))
        run_end(core, job, JOB_STATE__DEADLINE);
    else if (cutoff_time(core, job) <= core->now)
        run_end(core, job, JOB_STATE__TIMEOUT);
    else
        warn(core, job);
    return true;
}

void time_limit_tick(struct core *core)
{
    g_autoptr(GPtrArray) overdrawn = policy_overdrawn_jobs(core);
    EACH_ITEM (struct job, job, overdrawn)
        run_end(core, job, JOB_STATE__TIMEOUT);
}
