/* A lane is done all at once. Its jobs then mostly keep their order, and none overtakes its user's earlier ones. */
#include "cluster/sched/refresh.h"

#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/sched/firm_booking.h"
#include "cluster/sched/pending_reason.h"
#include "cluster/sched/sched.h"
#include "cluster/sched/state.h"

/* In the steps that the timeline counts. */
enum {
    STEPS_PER_PRIORITY = 8,
    STEPS_PER_SLICE = 10000,
    STEPS_PER_MS = 200,
};

static void refresh_reason(struct core *core, struct lane *lane)
{
    lane_set_reason(lane, waiting_reason(core, lane_head(lane)->job, lane->key.partition), core->now);
}

static void refresh_reasons(struct core *core)
{
    core->sched_needs.reasons = false;
    EACH_VALUE (struct lane, lane, queue_lanes(core->sched->queue))
        refresh_reason(core, lane);
    core_need_pass(core);
}

static void rerank(struct entry *entry, void *context)
{
    struct core *core = context;
    struct job *job = entry->job;
    entry->rank.priority = sched_priority(core, job, entry_partition(entry));
    job->priority = entries_priority(job->queued);
    const struct firm_booking *firm = firm_find(core, job);
    if (firm)
        firm->occupancy->rank = entry->rank;
}

/* Gives the steps that it took. */
static size_t refresh_job(struct core *core, struct job *job)
{
    if (!job->queued && job_is_pending(job) && !job->status.hold) {
        job_reconsider(core, job);
        return STEPS_PER_PRIORITY;
    }
    size_t steps = 1;
    for (const struct entry *entry = job->queued; entry; entry = entry->sibling) {
        struct lane *lane = entry->lane;
        if (lane->refreshed == core->sched->refresh.number)
            continue;
        lane->refreshed = core->sched->refresh.number;
        queue_rerank(core->sched->queue, lane, rerank, core);
        refresh_reason(core, lane);
        steps += (size_t)g_tree_nnodes(lane->entries) * STEPS_PER_PRIORITY;
    }
    return steps;
}

int64_t refresh_next_wake(const struct core *core)
{
    const struct refresh *refresh = &core->sched->refresh;
    return core->sched_needs.priorities || refresh->next_serial ? refresh->resting_until_ms : INT64_MAX;
}

void refresh_run(struct core *core)
{
    struct refresh *refresh = &core->sched->refresh;
    if (core->sched_needs.reasons)
        refresh_reasons(core);
    if (core->now_ms < refresh_next_wake(core))
        return;
    if (!refresh->next_serial) {
        core->sched_needs.priorities = false;
        refresh->number++;
    }
    size_t steps = 0;
    GTreeNode *at = g_tree_lower_bound(core->jobs->by_serial, &refresh->next_serial);
    for (; at && steps < STEPS_PER_SLICE; at = g_tree_node_next(at))
        steps += refresh_job(core, g_tree_node_value(at));
    refresh->next_serial = at ? ((const struct job *)g_tree_node_value(at))->status.serial : 0;
    refresh->resting_until_ms = core->now_ms + (int64_t)steps / STEPS_PER_MS;
    if (!at)
        core_need_pass(core);
}
