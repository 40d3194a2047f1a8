#include "cluster/job/lifecycle.h"

#include "cluster/depend/dependency.h"
#include "cluster/depend/singleton.h"
#include "cluster/depend/watch.h"
#include "cluster/feature/burst_buffer/burst_buffer.h"
#include "cluster/feature/inactive_limit/inactive_limit.h"
#include "cluster/feature/mail/mail.h"
#include "cluster/feature/metrics/headcount.h"
#include "cluster/feature/trigger/trigger.h"
#include "cluster/federation/bid.h"
#include "cluster/federation/offer.h"
#include "cluster/job/array.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/policy.h"
#include "cluster/run/prolog_epilog.h"
#include "cluster/run/run.h"
#include "cluster/sched/sched.h"
#include "common/text/list.h"

#define NEVER INT64_MAX

static const char *const hold_reasons[] = {
    [JOB_STATUS__HOLD__BY_USER] = "JobHeldUser",
    [JOB_STATUS__HOLD__BY_ADMIN] = "JobHeldAdmin",
    [JOB_STATUS__HOLD__BY_REQUEUE] = "job requeued in held state",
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

static bool dies_with_dependency(const struct core *core, const struct job *job)
{
    bool by_default = list_contains_any_case(core->conf->dependency_parameters, "kill_invalid_depend") ||
                      list_contains_any_case(core->conf->scheduler.text, "kill_invalid_depend");
    return PB_GET(job_spec(job), kill_on_invalid_dependency, by_default);
}

int64_t job_last_start(const JobSpec *spec)
{
    uint32_t minutes = PB_GET(spec, time_min, PB_GET(spec, time_limit, UNLIMITED));
    return spec->deadline ? spec->deadline - (int64_t)minutes * 60 : NEVER;
}

static bool has_every_shape(const struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++)
        if (!job->components[i].spec->shape)
            return false;
    return true;
}

/* What keeps a pending job out of every cluster's queue, or NULL. Lowers *wake to when that may change by itself. */
static const char *find_obstacle(struct core *core, struct job *job, int64_t *wake)
{
    JobRecord__Condition condition = dependency_review(core, job, wake);
    if (condition == JOB_RECORD__CONDITION__BROKEN && dies_with_dependency(core, job))
        *wake = core->now;
    if (job->status.hold)
        return hold_reasons[job->status.hold];
    if (condition != JOB_RECORD__CONDITION__MET)
        return condition == JOB_RECORD__CONDITION__OPEN ? "Dependency" : "DependencyNeverSatisfied";
    if (job_spec(job)->begin_time > core->now) {
        *wake = MIN(*wake, job_spec(job)->begin_time);
        return "BeginTime";
    }
    return NULL;
}

/* What keeps a job that is ready out of this cluster's queue, or NULL. */
static const char *find_local_obstacle(struct core *core, const struct job *job)
{
    const char *obstacle = job_is_offer(job) ? bid_obstacle(core, job) : roam_obstacle(core, job);
    return obstacle ? obstacle : has_every_shape(job) ? buffers_obstacle(core, job) : "BadConstraints";
}

static void mark_unaccounted(struct core *core, struct job *job)
{
    job->unaccounted = true;
    job_touched(core, job);
}

/* The review_ functions each give the time at which the job must be woken. */
static int64_t review_pending(struct core *core, struct job *job)
{
    int64_t last_start = job_last_start(job_spec(job));
    int64_t wake = last_start == NEVER ? NEVER : last_start + 1;
    const char *obstacle = find_obstacle(core, job, &wake);
    if ((obstacle == NULL) != (job->status.eligible_time != 0)) {
        job->status.eligible_time = obstacle ? 0 : core->now;
        mark_unaccounted(core, job);
    }
    policy_track(core, job);
    if (obstacle || (obstacle = find_local_obstacle(core, job))) {
        sched_dequeue(core, job);
        job->reason = obstacle;
        waits_turn(&job->waits, obstacle, core->now);
        job->priority = sched_waiting_priority(core, job);
    } else {
        sched_enqueue(core, job);
    }
    return wake;
}

static int64_t review_away(struct core *core, struct job *job)
{
    sched_dequeue(core, job);
    waits_turn(&job->waits, NULL, core->now);
    policy_forget(core, job);
    job->reason = "Starting";
    return NEVER;
}

uint32_t job_grace_minutes(const struct core *core, const struct partition *partition)
{
    return partition && partition->conf->over_time_limit ? partition->conf->over_time_limit
                                                         : core->conf->over_time_limit;
}

static int64_t cutoff_time(const struct core *core, const struct job *job)
{
    uint32_t grace = job_grace_minutes(core, machine_partition(core->machine, job->components[0].placement->partition));
    int64_t limit = job_limit_time(job, core->now);
    return limit == NEVER || grace == UNLIMITED ? NEVER : limit + (int64_t)grace * 60;
}

static int64_t warning_time(const struct core *core, const struct job *job)
{
    int64_t limit = job_limit_time(job, core->now);
    bool wanted = job_spec(job)->warning_signal && !job->run->status.warned && limit != NEVER;
    return wanted ? limit - job_spec(job)->warning_seconds : NEVER;
}

static int64_t review_started(struct core *core, struct job *job)
{
    sched_dequeue(core, job);
    waits_turn(&job->waits, NULL, core->now);
    g_clear_pointer(&job->dependency, dependency_free);
    policy_track(core, job);
    allocation_track(core, job);
    job->reason = final_reasons[job->status.state] ? final_reasons[job->status.state] : "None";
    if (job_awaits_prolog(job))
        job->reason = "Prolog";
    int64_t wake = sched_track(core, job);
    if (job->status.state == JOB_STATE__RUNNING)
        return MIN(wake, MIN(cutoff_time(core, job), warning_time(core, job)));
    if (job_is_active(job))
        return wake;
    if (core->conf->min_job_age == 0 || (job->guest && !job->guest->settled) || buffers_are_held(core, job))
        return NEVER;
    /* However late its result came, it is stored, accounted and told to those who wait before it goes. */
    return MAX(job->status.end_time + core->conf->min_job_age, core->now + 2);
}

static void count(struct core *core, struct job *job, uint32_t unfinished, bool active)
{
    headcount_track(core, job, unfinished);
    core->jobs->unfinished += (int64_t)unfinished - job->counted;
    job->counted = unfinished;
    if (active)
        g_hash_table_add(core->jobs->active, job);
    else
        g_hash_table_remove(core->jobs->active, job);
}

void job_reconsider(struct core *core, struct job *job)
{
    buffers_track(core, job);
    count(core, job, job_is_finished(job) ? 0 : job_multiplicity(job), job_is_active(job));
    if (job->array)
        array_track(core, job);
    singleton_track(core, job);
    int64_t wake = (job_is_away(job) ? review_away : job_is_pending(job) ? review_pending : review_started)(core, job);
    offers_note_change(core, job);
    int64_t lapse = attendance_deadline(core, job);
    int64_t next_mail = mail_review(core, job);
    set_timer(core, job, MIN(wake, MIN(lapse, next_mail)));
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
    if (job->guest)
        guest_note_change(core, job);
    else
        watches_note_change(core, job);
    triggers_note_job(core, job);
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
    count(core, job, 0, false);
    set_timer(core, job, NEVER);
    sched_dequeue(core, job);
    singleton_forget(core, job);
    policy_forget(core, job);
    if (job->unsaved)
        g_ptr_array_remove_fast(core->jobs->unsaved, job);
}

static void wake_pending(struct core *core, struct job *job)
{
    int64_t unused = NEVER;
    if (job_is_offer(job) && job_last_start(job_spec(job)) < core->now)
        jobs_remove(core, job);
    else if (job_last_start(job_spec(job)) < core->now)
        run_end(core, job, JOB_STATE__DEADLINE);
    else if (dependency_review(core, job, &unused) == JOB_RECORD__CONDITION__BROKEN && dies_with_dependency(core, job))
        run_end(core, job, JOB_STATE__CANCELLED);
    else
        job_reconsider(core, job);
}

static void wake_running(struct core *core, struct job *job)
{
    if (cutoff_time(core, job) <= core->now) {
        run_end(core, job, JOB_STATE__TIMEOUT);
        return;
    }
    if (warning_time(core, job) > core->now) {
        job_reconsider(core, job);
        return;
    }
    const JobSpec *spec = job_spec(job);
    job->run->status.warned = true;
    run_signal(core, job, spec->warning_signal, spec->warn_batch_only ? SIGNAL_BATCH_SHELL : SIGNAL_STEPS);
    job_changed(core, job);
}

static struct job *next_sleeper(const struct core *core)
{
    GSequenceIter *first = g_sequence_get_begin_iter(core->jobs->timers);
    return g_sequence_iter_is_end(first) ? NULL : g_sequence_get(first);
}

void jobs_wake_due(struct core *core)
{
    for (struct job *job; (job = next_sleeper(core)) && job->wake_at <= core->now;) {
        if (attendance_deadline(core, job) <= core->now)
            attendance_lapse(core, job);
        else if (job_is_away(job))
            job_reconsider(core, job);
        else if (job_is_pending(job))
            wake_pending(core, job);
        else if (job_is_finished(job))
            jobs_purge(core, job);
        else if (job->status.state == JOB_STATE__RUNNING &&
                 MIN(cutoff_time(core, job), warning_time(core, job)) <= core->now)
            wake_running(core, job);
        else
            sched_wake(core, job);
    }
}

int64_t jobs_next_wake(const struct core *core)
{
    const struct job *job = next_sleeper(core);
    return job ? MIN(job->wake_at, NEVER / 1000) * 1000 : NEVER;
}
