/* The scheduler as a part of the controller: keeps the queue in step with the jobs. */
#include "cluster/base/part.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/view.h"
#include "cluster/policy/preempt_terms.h"
#include "cluster/policy/reservation/calendar.h"
#include "cluster/run/node_use.h"
#include "cluster/run/run.h"
#include "cluster/sched/backfill.h"
#include "cluster/sched/gang.h"
#include "cluster/sched/pending_reason.h"
#include "cluster/sched/preempt.h"
#include "cluster/sched/sched.h"
#include "cluster/sched/state.h"

#define NEVER INT64_MAX

static uint32_t waiting_priority(struct core *core, const struct job *job)
{
    const struct shape *shape = job->components[0].spec->shape;
    for (size_t i = 1; i < job->component_count; i++)
        shape = job->components[i].spec->shape ? shape : NULL;
    return job->status.hold || !shape ? 0 : sched_priority(core, job, shape->partitions->pdata[0]);
}

static void dequeue(struct core *core, struct job *job)
{
    /* Nodes that the job had closed to those behind it open again. If it has started, its pass knows that. */
    if (job->queued && !job->run)
        core_need_pass(core);
    if (job->queued) {
        waits_add(&job->waits, &job->queued->lane->waits, 1, core->now);
        backfill_forget(core, job);
    }
    while (job->queued) {
        struct entry *entry = job->queued;
        job->queued = entry->sibling;
        queue_remove(core->sched->queue, entry);
        core->sched->stats.queued--;
    }
}

/* Whether the job's entries are already those that it should have. */
static bool is_in_place(struct core *core, const struct job *job)
{
    const struct entry *entry = job->queued;
    EACH_ITEM (const struct partition, partition, job->components[0].spec->shape->partitions) {
        struct lane_key key = lane_key_of(job, partition);
        struct rank rank = queue_rank(job, partition, sched_priority(core, job, partition));
        if (!entry || !lane_key_equal(&entry->lane->key, &key) || rank_compare(entry, &rank) != 0)
            return false;
        entry = entry->sibling;
    }
    return entry == NULL;
}

static void add_entries(struct core *core, struct job *job)
{
    struct entry **last = &job->queued;
    EACH_ITEM (const struct partition, partition, job->components[0].spec->shape->partitions) {
        *last = queue_add(core->sched->queue, job, partition, sched_priority(core, job, partition));
        last = &(*last)->sibling;
        core->sched->stats.queued++;
    }
    waits_turn(&job->waits, NULL, core->now);
    if (job->queued)
        waits_add(&job->waits, &job->queued->lane->waits, -1, core->now);
}

/* How long any job has waited for what. The caller clears the copy. */
static struct waits total_waits(const struct core *core, const struct job *job)
{
    const struct waits *running = job->queued ? &job->queued->lane->waits : &job->waits;
    struct waits all = {running->reason, core->now};
    waits_add(&all, &job->waits, 1, core->now);
    if (job->queued)
        waits_add(&all, running, 1, core->now);
    return all;
}

static void enqueue(struct core *core, struct job *job)
{
    if (!job->queued || !is_in_place(core, job)) {
        dequeue(core, job);
        add_entries(core, job);
    }
    job->priority = entries_priority(job->queued);
    job->reason = "Priority";
    for (const struct entry *entry = job->queued; entry; entry = entry->sibling)
        lane_set_reason(entry->lane, waiting_reason(core, job, entry_partition(entry)), core->now);
    core_need_pass(core);
}

static void track_pending(struct core *core, struct job *job)
{
    const char *obstacle = job_obstacle(core, job);
    if (!obstacle) {
        enqueue(core, job);
        return;
    }
    dequeue(core, job);
    job->reason = obstacle;
    waits_turn(&job->waits, obstacle, core->now);
    job->priority = waiting_priority(core, job);
}

static int64_t track(struct core *core, struct job *job)
{
    if (job_is_pending(job) && !job_is_away(job)) {
        track_pending(core, job);
        return NEVER;
    }
    dequeue(core, job);
    waits_turn(&job->waits, NULL, core->now);
    if (!job_is_away(job))
        gang_track(core, job);
    if (!job_is_active(job))
        return NEVER;
    node_use_refresh(core, job);
    return job_is_ending(job) ? NEVER : MIN(preempt_next_change(core, job), calendar_closing_time(core, job));
}

static bool wake(struct core *core, struct job *job)
{
    if (!job_is_active(job) || job_is_ending(job))
        return false;
    if (calendar_closing_time(core, job) > core->now)
        return preempt_end_grace(core, job);
    uint32_t minutes = core->conf->reservation_overrun;
    if (minutes && !job->run->status.has_overrun_end) {
        int64_t end = minutes == UNLIMITED ? NEVER : calendar_closing_time(core, job) + (int64_t)minutes * 60;
        PB_SET(&job->run->status, overrun_end, end);
        job_changed(core, job);
    } else {
        run_end(core, job, JOB_STATE__TIMEOUT);
    }
    return true;
}

static void note_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_UNTRACKED)
        dequeue(core, job);
}

static void save(struct core *core, struct job *job, JobRecord *record)
{
    struct waits waits = total_waits(core, job);
    record->waits = waits_list(&waits, core->now, &record->n_waits, core->batch->pool);
    record->waiting_for = waits.reason;
    PB_SET(record, waits_as_of, core->now);
    waits_clear(&waits);
}

static void split(struct core *core, struct job *task, const struct job *remainder)
{
    if (task != remainder)
        task->waits = total_waits(core, remainder);
}

static void add_plan(JobView *view, const struct core *core, const struct job *job, arena *pool)
{
    const struct expectation *expected = backfill_expectation(core, job);
    if (!expected)
        return;
    PB_SET(view, start_time, MAX(expected->start, core->now));
    if (job_time_limit(job) != UNLIMITED)
        PB_SET(view, end_time, view->start_time + (int64_t)job_time_limit(job) * 60);
    view->expected_nodes = arena_strdup(pool, expected->nodes[view->component]);
}

static void describe(const struct core *core, const struct job *job, JobView *view, unsigned details, arena *pool)
{
    if (job->queued)
        view->reason = sched_reason(core, job);
    if (details & VIEW_EXPECTATION)
        add_plan(view, core, job, pool);
    if (details & VIEW_WAITS) {
        struct waits waits = total_waits(core, job);
        view->waits = waits_list(&waits, core->now, &view->n_waits, pool);
        waits_clear(&waits);
    }
}

static void init(struct core *core)
{
    core->sched = sched_new(core);
}

static void free_state(struct core *core)
{
    sched_free(core->sched);
}

const struct part sched_part = {
    .init = init,
    .free = free_state,
    .settle = sched_run,
    .next_wake = sched_next_wake,
    .track = track,
    .wake = wake,
    .job_event = note_event,
    .save_job = save,
    .split_job = split,
    .describe_job = describe,
};
