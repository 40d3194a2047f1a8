#include "cluster/request/events/describe.h"

#include "cluster/job/array.h"
#include "cluster/job/job.h"
#include "common/job/ref.h"
#include "common/job/state.h"

/* An array is submitted as a whole, even if the same batch went on to start its tasks. */
static void name_job(Event *event, const JobView *job, EventKind kind, arena *pool)
{
    JobRef ref = JOB_REF__INIT;
    ref.id = job->array ? job->array->id : PB_GET(job, het_id, job->id);
    PB_SET(event, job_id, job->id);
    if (job->has_het_id) {
        PB_SET(event, het_job_id, job->het_id);
        PB_SET(event, het_job_offset, job->component);
        PB_SET(&ref, component, job->component);
    }
    if (job->array)
        PB_SET(event, array_job_id, job->array->id);
    if (job->array && kind != EVENT_KIND__JOB_SUBMITTED) {
        event->has_array_task_id = job->array->has_task;
        event->array_task_id = job->array->task;
        event->array_tasks = job->array->pending;
        ref.tasks = job->array->has_task ? arena_printf(pool, "%u", job->array->task) : job->array->pending;
    }
    event->job = job_ref_format(&ref, pool);
}

static void add_ending(Event *event, const JobView *job)
{
    event->reason = g_strcmp0(job->reason, "None") == 0 ? NULL : job->reason;
    PB_SET(event, elapsed, job->elapsed);
    PB_SET(event, exit_code, job->exit_code);
    PB_SET(event, signal, job->exit_signal);
}

/* The view may be of a later stage than the event. */
static void describe_job(Event *event, const JobView *job, EventKind kind, arena *pool)
{
    name_job(event, job, kind, pool);
    PB_SET(event, run, job->run);
    event->name = job->spec->name;
    event->user = job->user;
    event->account = job->spec->account;
    event->partition = job->partition;
    event->qos = job->spec->qos;
    event->comment = job->spec->comment;
    if (kind == EVENT_KIND__JOB_SUBMITTED) {
        event->state = job_state_name(JOB_STATE__PENDING);
        return;
    }
    event->cluster = job->cluster;
    event->nodes = job->nodes;
    event->state = job_state_name(kind == EVENT_KIND__JOB_STARTED ? JOB_STATE__RUNNING : job->state);
    if (kind == EVENT_KIND__JOB_STARTED)
        event->time = job->start_time;
    if (kind == EVENT_KIND__JOB_ENDED)
        event->time = PB_GET(job, end_time, event->time);
    if (kind == EVENT_KIND__JOB_ENDED || kind == EVENT_KIND__JOB_REQUEUED)
        add_ending(event, job);
}

Event *event_describe(const Change *change, size_t index, const char *cluster, arena *pool)
{
    EventKind kind = change->events[index];
    Event *event = PB_NEW(pool, event);

    event->kind = arena_adopt(
        pool, g_ascii_strdown(protobuf_c_enum_descriptor_get_value(&event_kind__descriptor, kind)->name, -1));
    event->time = change->time;
    event->cluster = cluster;
    if (change->job) {
        describe_job(event, change->job, kind, pool);
    } else {
        event->node = change->outage->node;
        event->reason = kind == EVENT_KIND__NODE_UP ? NULL : change->outage->reason;
    }
    return event;
}
