#include "cluster/job/events.h"

#include "common/job/state.h"

void events_add(struct core *core, Change *change, EventKind kind)
{
    PB_ADD(core->batch->pool, change, events, kind);
    PB_SET(change, time, core->now);
}

/* A batch, or a report from another cluster, may take a job through several stages. */
void events_add_for_job(struct core *core, struct component *component, bool is_requeued, Change *change)
{
    const JobView *view = change->job;
    EventKind told = component->told;
    bool was_waiting = !told || told == EVENT_KIND__JOB_SUBMITTED || told == EVENT_KIND__JOB_REQUEUED;

    if (!told)
        events_add(core, change, EVENT_KIND__JOB_SUBMITTED);
    if (was_waiting && view->state != JOB_STATE__PENDING && view->nodes)
        events_add(core, change, EVENT_KIND__JOB_STARTED);

    if (is_requeued)
        events_add(core, change, EVENT_KIND__JOB_REQUEUED);
    else if (job_state_is_final(view->state) && told != EVENT_KIND__JOB_ENDED)
        events_add(core, change, EVENT_KIND__JOB_ENDED);
    else if (view->state == JOB_STATE__SUSPENDED && told != EVENT_KIND__JOB_SUSPENDED)
        events_add(core, change, EVENT_KIND__JOB_SUSPENDED);
    else if (view->state == JOB_STATE__RUNNING && told == EVENT_KIND__JOB_SUSPENDED)
        events_add(core, change, EVENT_KIND__JOB_RESUMED);

    if (change->n_events > 0)
        component->told = change->events[change->n_events - 1];
}
