#include "cluster/job/view.h"

#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/node/billing.h"
#include "cluster/select/shape.h"
#include "common/text/indexset.h"

ArrayView *job_array_view(const struct job *job, arena *pool)
{
    if (!job->array)
        return job->guest ? job->guest->array : NULL;
    ArrayView *view = arena_copy(pool, &job->array->summary, sizeof *view);
    if (job->array->throttle)
        PB_SET(view, throttle, job->array->throttle);
    if (array_is_remainder(job))
        view->pending = arena_adopt(pool, indexset_fold(job->array->waiting));
    else
        PB_SET(view, task, job->status.array_task);
    return view;
}

struct tres_list job_resources(const struct core *core, const Placement *placement, arena *pool)
{
    struct tres_list list = {0};
    tres_add_all(pool, &list, TRES_LIST(placement, resources));
    const struct partition *partition = machine_partition(core->machine, placement->partition);
    if (partition && !tres_find(list, "billing"))
        tres_set(pool, &list, "billing", (uint64_t)billing_of(core, partition, list.items, list.count));
    return list;
}

static void add_identity(JobView *view, const struct core *core, const struct job *job, size_t component, arena *pool)
{
    view->id = job->components[component].id;
    PB_SET(view, serial, job->status.serial);
    PB_SET(view, run, job->status.run);
    view->spec = (JobSpec *)job->components[component].spec->message;
    view->array = job_array_view(job, pool);
    if (job->component_count > 1) {
        PB_SET(view, het_id, job_id(job));
        PB_SET(view, component, component);
        PB_SET(view, component_count, job->component_count);
    }
    PB_SET(view, uid, job->status.uid);
    PB_SET(view, gid, job->status.gid);
    view->group = job->status.group;
    view->cluster = core->name;
    PB_SET(view, is_batch, job_is_batch(job));
    PB_SET(view, may_requeue, job_may_requeue(core, job));
}

static void add_status(JobView *view, const struct job *job)
{
    const JobStatus *status = &job->status;
    PB_SET(view, state, status->state);
    PB_SET(view, priority, job->priority);
    PB_SET(view, submit_time, status->submit_time);
    if (status->eligible_time)
        PB_SET(view, eligible_time, status->eligible_time);
    if (status->end_time)
        PB_SET(view, end_time, status->end_time);
    if (status->hold == JOB_STATUS__HOLD__BY_EXIT_CODE)
        PB_SET(view, special_exit, true);
    if (status->has_cancelled_by)
        PB_SET(view, cancelled_by, status->cancelled_by);
}

static void add_expectation(JobView *view, const struct core *core, const struct job *job)
{
    int64_t begin_time = job_spec(job)->begin_time;
    if (job_is_finished(job)) {
        PB_SET(view, start_time, job->status.end_time);
    } else if (begin_time > core->now) {
        PB_SET(view, start_time, begin_time);
        if (job_time_limit(job) != UNLIMITED)
            PB_SET(view, end_time, begin_time + (int64_t)job_time_limit(job) * 60);
        if (!job->status.hold)
            PB_SET(view, eligible_time, begin_time);
    }
}

static void add_run(JobView *view, const struct core *core, const struct job *job)
{
    const RunStatus *run = &job->run->status;
    PB_SET(view, start_time, run->start_ms / 1000);
    PB_SET(view, elapsed, job_elapsed(job, core->now));
    PB_SET(view, suspended_seconds, job_suspended(job, core->now));
    if (run->suspend_time)
        PB_SET(view, suspend_time, run->suspend_time);
    if (!view->has_end_time && job_limit_time(job, core->now) != INT64_MAX)
        PB_SET(view, end_time, job_limit_time(job, core->now));
    PB_SET(view, exit_code, run->exit_code);
    PB_SET(view, exit_signal, run->exit_signal);
    PB_SET(view, derived_exit_code, run->derived_exit_code);
    PB_SET(view, derived_exit_signal, run->derived_exit_signal);
    PB_SET(view, backfilled, run->backfilled);
    view->system_comment = run->launch_error;
    view->batch_host = job->components[0].placement->shares[0]->node;
}

static void add_counts(JobView *view, const Placement *placement)
{
    uint32_t cpus = 0, tasks = 0;
    for (size_t i = 0; i < placement->n_shares; i++) {
        cpus += placement->shares[i]->cpus;
        tasks += placement->shares[i]->tasks;
    }
    PB_SET(view, node_count, placement->n_shares);
    PB_SET(view, cpu_count, cpus);
    PB_SET(view, task_count, tasks);
}

static void add_resources(JobView *view, const struct core *core, const struct component *component, unsigned details,
                          arena *pool)
{
    const Placement *held = component->placement;
    const Placement *least = component->spec->shape ? component->spec->shape->least : held;
    view->partition = held ? held->partition : view->spec->partition;
    if (!least) {
        PB_SET(view, node_count, MAX(view->spec->min_nodes, 1));
        PB_SET(view, task_count, MAX(view->spec->tasks, view->node_count));
        PB_SET(view, cpu_count, view->task_count * MAX(view->spec->cpus_per_task, 1));
        return;
    }
    add_counts(view, held ? held : least);
    view->nodes = held ? held->nodes : NULL;
    if (details & VIEW_RESOURCES) {
        struct tres_list requested = job_resources(core, least, pool);
        TRES_STORE(view, requested, requested);
        if (held)
            TRES_STORE(view, allocated, TRES_LIST(held, resources));
    }
    if (held && details & VIEW_SHARES) {
        view->n_shares = held->n_shares;
        view->shares = held->shares;
    }
}

static void add_changes_of_size(JobView *view, const struct job *job, size_t component)
{
    const Placement *placement = job->components[component].placement;
    if (placement->extra_cpu_seconds)
        PB_SET(view, extra_cpu_seconds, placement->extra_cpu_seconds);
    if (!placement->final_view)
        return;
    pb_overlay(view, placement->final_view);
    view->state = job_component_state(job, component);
}

/* A holder has no say in which job and run this is, or whose: it could otherwise speak for those that it does not hold.
 */
static void keep_identity(JobView *view, const JobView *own)
{
    view->id = own->id;
    PB_SET(view, serial, own->serial);
    PB_SET(view, run, own->run);
    PB_SET(view, submit_time, own->submit_time);
    view->array = own->array;
    view->has_het_id = view->has_component = view->has_component_count = own->has_het_id;
    view->het_id = own->het_id;
    view->component = own->component;
    view->component_count = own->component_count;
    view->uid = own->uid;
    view->gid = own->gid;
    view->user = own->user;
    view->group = own->group;
}

/* The holder's last word, brought up to the present. */
static void add_remote_view(JobView *view, const struct core *core, const struct job *job, const JobView *remote,
                            unsigned details)
{
    JobView own = *view;
    *view = *remote;
    keep_identity(view, &own);
    view->spec = remote->spec ? remote->spec : own.spec;
    view->state = job_component_state(job, own.component);
    if (own.has_cancelled_by)
        PB_SET(view, cancelled_by, own.cancelled_by);
    if (own.has_end_time && view->state == own.state)
        PB_SET(view, end_time, own.end_time);
    if (remote->state == JOB_STATE__RUNNING)
        view->elapsed += MAX(0, (own.has_end_time ? own.end_time : core->now) - job_claim(job)->reported_at);
    if (!(details & VIEW_SHARES))
        view->n_shares = 0;
}

static void add_federation(JobView *view, const struct core *core, const struct job *job, size_t component,
                           unsigned details)
{
    if (job_remote_view(job, component))
        add_remote_view(view, core, job, job_remote_view(job, component), details);
    if (job_claim(job)) {
        view->cluster = job_claim(job)->holder;
        PB_SET(view, stand_in, true);
    }
    view->origin = job->guest ? job->guest->origin : job->siblings ? core->name : NULL;
}

JobView *job_view(const struct core *core, const struct job *job, size_t component, unsigned details, arena *pool)
{
    JobView *view = PB_NEW(pool, job_view);
    add_identity(view, core, job, component, pool);
    view->user = details & VIEW_LOGIN ? job_login(job) : job_owner(job);
    if (!(details & VIEW_NO_CAPTIONS)) {
        view->spec = ARENA_NEW(pool, JobSpec, 1);
        *view->spec = spec_whole(job->components[component].spec);
    }
    add_status(view, job);
    view->reason = job->reason;
    (job->run ? add_run : add_expectation)(view, core, job);
    add_resources(view, core, &job->components[component], details, pool);
    if (job->run)
        add_changes_of_size(view, job, component);
    add_federation(view, core, job, component, details);
    EACH_PART (part, core, describe_job)
        part->describe_job(core, job, view, details, pool);
    return view;
}
