#include "cluster/job/lifecycle.h"

#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/table.h"

#define NEVER INT64_MAX

static const char *const hold_reasons[] = {
    [JOB_STATUS__HOLD__BY_USER] = "JobHeldUser",         [JOB_STATUS__HOLD__BY_ADMIN] = "JobHeldAdmin",
    [JOB_STATUS__HOLD__BY_COORDINATOR] = "JobHeldAdmin", [JOB_STATUS__HOLD__BY_REQUEUE] = "job requeued in held state",
    [JOB_STATUS__HOLD__BY_EXIT_CODE] = "JobHeldUser",
};

static const char *const final_reasons[JOB_STATE__COMPLETING + 1] = {
    [JOB_STATE__FAILED] = "NonZeroExitCode",    [JOB_STATE__TIMEOUT] = "TimeLimit",
    [JOB_STATE__NODE_FAIL] = "NodeDown",        [JOB_STATE__DEADLINE] = "DeadLine",
    [JOB_STATE__OUT_OF_MEMORY] = "OutOfMemory",
};

static int sooner_first(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct job *one = left, *other = right;
    if (one->wake_at != other->wake_at)
        return one->wake_at < other->wake_at ? -1 : 1;
    return (one->status.serial > other->status.serial) - (one->status.serial < other->status.serial);
}

static void set_timer(struct core *core, struct job *job, int64_t when)
{
    if (job->timer && job->wake_at == when)
        return;
    g_clear_pointer(&job->timer, g_sequence_remove);
    job->wake_at = when;
    if (when != NEVER)
        job->timer = g_sequence_insert_sorted(core->jobs->timers, job, sooner_first, NULL);
}

static void mark_unaccounted(struct core *core, struct job *job)
{
    job->unaccounted = true;
    job_touched(core, job);
}

static void count(struct core *core, struct job *job, uint32_t unfinished, bool active)
{
    core->jobs->unfinished += (int64_t)unfinished - job->counted;
    job->counted = unfinished;
    if (active)
        g_hash_table_add(core->jobs->active, job);
    else
        g_hash_table_remove(core->jobs->active, job);
}

/* What keeps a pending job out of every cluster's queue, or NULL. Lowers *wake to when that may change by itself. */
static const char *find_prerequisite(struct core *core, struct job *job, int64_t *wake)
{
    const char *unmet = NULL;
    EACH_PART (part, core, prerequisite) {
        const char *reason = part->prerequisite(core, job, wake);
        unmet = unmet ? unmet : reason;
    }
    if (job->status.hold)
        return hold_reasons[job->status.hold];
    if (unmet || job_spec(job)->begin_time <= core->now)
        return unmet;
    *wake = MIN(*wake, job_spec(job)->begin_time);
    return "BeginTime";
}

const char *job_obstacle(struct core *core, const struct job *job)
{
    if (!job->status.eligible_time)
        return job->reason;
    EACH_PART (part, core, obstacle) {
        const char *reason = part->obstacle(core, job);
        if (reason)
            return reason;
    }
    return NULL;
}

bool job_is_kept(const struct core *core, const struct job *job)
{
    EACH_PART (part, core, keeps)
        if (part->keeps(core, job))
            return true;
    return false;
}

/* The review_ functions each give the time at which the job must be woken. */
static int64_t review_pending(struct core *core, struct job *job)
{
    int64_t wake = NEVER;
    const char *unmet = find_prerequisite(core, job, &wake);
    if (unmet)
        job->reason = unmet;
    if ((unmet == NULL) != (job->status.eligible_time != 0)) {
        job->status.eligible_time = unmet ? 0 : core->now;
        mark_unaccounted(core, job);
    }
    return wake;
}

static int64_t review_away(struct core *core G_GNUC_UNUSED, struct job *job)
{
    job->reason = "Starting";
    return NEVER;
}

static int64_t review_started(struct core *core, struct job *job)
{
    job->reason = final_reasons[job->status.state] ? final_reasons[job->status.state] : "None";
    if (job_awaits_prolog(job))
        job->reason = "Prolog";
    if (job_is_active(job) || core->conf->min_job_age == 0 || (job->guest && !job->guest->settled) ||
        job_is_kept(core, job))
        return NEVER;

    /* However late its result came, it is stored, accounted and told to those who wait before it goes. */
    return MAX(job->status.end_time + core->conf->min_job_age, core->now + 2);
}

void job_reconsider(struct core *core, struct job *job)
{
    EACH_PART (part, core, prepare)
        part->prepare(core, job);
    count(core, job, job_is_finished(job) ? 0 : job_multiplicity(job), job_is_active(job));
    if (job->array)
        array_track(core, job);
    int64_t wake = (job_is_away(job) ? review_away : job_is_pending(job) ? review_pending : review_started)(core, job);
    EACH_PART (part, core, track) {
        int64_t wanted = part->track(core, job);
        wake = MIN(wake, wanted);
    }
    set_timer(core, job, wake);
}

void job_touched(struct core *core, struct job *job)
{
    if (job_is_offer(job))
        return;
    if (!job->unsaved)
        g_ptr_array_add(core->jobs->unsaved, job);
    job->unsaved = true;
    requests_wake(core, job);
}

void job_changed(struct core *core, struct job *job)
{
    job_reconsider(core, job);
    mark_unaccounted(core, job);
    parts_tell_job(core, job, JOB_CHANGED);
    if (job->array && job->array->unfinished == 0)
        requests_wake(core, job->array);
}

void jobs_reconsider(struct core *core)
{
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at))
        job_reconsider(core, g_tree_node_value(at));
}

void job_unlink(struct core *core, struct job *job)
{
    parts_tell_job(core, job, JOB_UNTRACKED);
    count(core, job, 0, false);
    set_timer(core, job, NEVER);
    if (job->unsaved)
        g_ptr_array_remove_fast(core->jobs->unsaved, job);
}

static struct job *next_to_wake(const struct core *core)
{
    GSequenceIter *first = g_sequence_get_begin_iter(core->jobs->timers);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

static void wake_job(struct core *core, struct job *job)
{
    EACH_PART (part, core, wake)
        if (part->wake(core, job))
            return;
    (job_is_finished(job) ? jobs_purge : job_reconsider)(core, job);
}

void jobs_wake_due(struct core *core)
{
    for (struct job *job; (job = next_to_wake(core)) && job->wake_at <= core->now;)
        wake_job(core, job);
}

int64_t jobs_next_wake(const struct core *core)
{
    const struct job *job = next_to_wake(core);
    return job ? MIN(job->wake_at, NEVER / 1000) * 1000 : NEVER;
}
