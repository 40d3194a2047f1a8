#include "cluster/sched/queue.h"

#include "cluster/job/review.h"
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "cluster/sched/limits.h"
#include "cluster/sched/sched.h"
#include "cluster/select/shape.h"

/* Refreshing costs a microsecond or two a job. Waiting this long between refreshes keeps it a small part of the load.
 */
#define REFRESH_JOBS_PER_MS 20

struct sched *sched_new(const struct core *core)
{
    struct sched *sched = g_new0(struct sched, 1);
    sched->queue_count = core->machine->partitions->len;
    sched->queues = g_new0(struct queue, sched->queue_count);
    for (size_t i = 0; i < sched->queue_count; i++)
        sched->queues[i].entries = g_sequence_new(NULL);
    sched->first_in_line = g_array_new(false, false, sizeof(uint32_t));
    sched->prioritized_ms = core->now_ms;
    return sched;
}

void sched_free(struct sched *sched)
{
    for (size_t i = 0; i < sched->queue_count; i++)
        g_sequence_free(sched->queues[i].entries);
    g_free(sched->queues);
    g_array_unref(sched->first_in_line);
    g_free(sched);
}

static int compare_entries(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct entry *one = left, *other = right;
    if (one->partition->conf->priority_tier != other->partition->conf->priority_tier)
        return one->partition->conf->priority_tier > other->partition->conf->priority_tier ? -1 : 1;
    if (one->priority != other->priority)
        return one->priority > other->priority ? -1 : 1;
    return (one->job->status.serial > other->job->status.serial) -
           (one->job->status.serial < other->job->status.serial);
}

static uint32_t priority_in(struct core *core, const struct job *job, const struct partition *partition)
{
    return job_spec(job)->priority ? job_spec(job)->priority : policy_priority(core, job, partition);
}

uint32_t sched_waiting_priority(struct core *core, const struct job *job)
{
    const struct shape *shape = job->components[0].spec->shape;
    for (size_t i = 1; i < job->component_count; i++)
        shape = job->components[i].spec->shape ? shape : NULL;
    return job->status.hold || !shape ? 0 : priority_in(core, job, shape->partitions->pdata[0]);
}

void sched_dequeue(struct core *core, struct job *job)
{
    while (job->queued) {
        struct entry *entry = job->queued;
        job->queued = entry->sibling;
        queue_pass(core->sched, entry);
        g_sequence_remove(entry->place);
        g_free(entry);
        sched_poke(core);
    }
}

/* Whether the job's entries are already those that it should have. */
static bool is_in_place(struct core *core, const struct job *job)
{
    const struct entry *entry = job->queued;
    EACH_ITEM (const struct partition, partition, job->components[0].spec->shape->partitions) {
        if (!entry || entry->partition != partition || entry->priority != priority_in(core, job, partition))
            return false;
        entry = entry->sibling;
    }
    return entry == NULL;
}

static void add_entries(struct core *core, struct job *job)
{
    struct entry **last = &job->queued;
    EACH_ITEM (const struct partition, partition, job->components[0].spec->shape->partitions) {
        struct entry *entry = g_new(struct entry, 1);
        *entry = (struct entry){job, partition, priority_in(core, job, partition)};
        entry->place =
            g_sequence_insert_sorted(core->sched->queues[partition->index].entries, entry, compare_entries, NULL);
        *last = entry;
        last = &entry->sibling;
    }
}

void sched_enqueue(struct core *core, struct job *job)
{
    if (!job->queued || !is_in_place(core, job)) {
        sched_dequeue(core, job);
        add_entries(core, job);
    }
    job->priority = 0;
    job->reason = NULL;
    for (const struct entry *entry = job->queued; entry; entry = entry->sibling) {
        job->priority = MAX(job->priority, entry->priority);
        const char *limit = waiting_reason(core, job, entry->partition);
        job->reason = !limit ? "Priority" : job->reason ? job->reason : limit;
    }
    sched_poke(core);
}

void sched_poke(struct core *core)
{
    core->sched->due = true;
}

void sched_reprioritize(struct core *core)
{
    core->sched->priorities_stale = true;
    sched_poke(core);
}

void queue_refresh_priorities(struct core *core)
{
    struct sched *sched = core->sched;
    int64_t rest_ms = g_tree_nnodes(core->jobs->by_serial) / REFRESH_JOBS_PER_MS;
    if (!sched->priorities_stale || core->now_ms < sched->prioritized_ms + rest_ms)
        return;
    sched->priorities_stale = false;
    sched->prioritized_ms = core->now_ms;
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at)) {
        struct job *job = g_tree_node_value(at);
        if (job_is_pending(job) && !job->status.hold)
            job_reconsider(core, job);
    }
}

void queue_rewind(struct sched *sched)
{
    for (size_t i = 0; i < sched->queue_count; i++)
        sched->queues[i].cursor = g_sequence_get_begin_iter(sched->queues[i].entries);
}

struct entry *queue_peek(const struct sched *sched)
{
    struct entry *best = NULL;
    for (const struct queue *queue = sched->queues; queue < sched->queues + sched->queue_count; queue++) {
        if (!queue->cursor || g_sequence_iter_is_end(queue->cursor))
            continue;
        struct entry *entry = g_sequence_get(queue->cursor);
        if (!best || compare_entries(entry, best, NULL) < 0)
            best = entry;
    }
    return best;
}

void queue_pass(struct sched *sched, const struct entry *entry)
{
    struct queue *queue = &sched->queues[entry->partition->index];
    if (queue->cursor == entry->place)
        queue->cursor = g_sequence_iter_next(queue->cursor);
}

void queue_pass_partition(struct sched *sched, const struct partition *partition)
{
    sched->queues[partition->index].cursor = NULL;
}
