/* A pass starts jobs in order of priority. One that finds no room claims the nodes that it could use, so that no job
 * behind it takes them; the pass leaves a partition as soon as nothing there is both free and unclaimed. A full
 * cluster therefore costs the same however long its queue is. */
#include "cluster/job/table.h"
#include "cluster/policy/policy.h"
#include "cluster/sched/limits.h"
#include "cluster/sched/queue.h"
#include "cluster/sched/sched.h"
#include "cluster/sched/start.h"
#include "cluster/select/place.h"

struct pass {
    struct core *core;
    bitmap *claimed;
    bitmap *open;         /* usable, with a CPU free, and unclaimed */
    GHashTable **misfits; /* for each partition, or NULL: each shape that has found no room, to whether it claimed */
};

static void find_open(struct pass *pass)
{
    const struct machine *machine = pass->core->machine;
    bitmap_clear_all(pass->open);
    bitmap_or(pass->open, machine->usable);
    bitmap_and(pass->open, machine->unfilled);
    bitmap_andnot(pass->open, pass->claimed);
}

static void start(struct pass *pass, const struct entry *entry, const Allocation *const *allocations)
{
    sched_start(pass->core, entry->job, allocations);
    find_open(pass);
}

static bitmap *wanted_nodes(const struct pass *pass, const struct entry *entry)
{
    bitmap *all = bitmap_new(pass->core->machine->node_count);
    for (size_t i = 0; i < entry->job->component_count; i++) {
        const struct shape *shape = entry->job->components[i].spec->shape;
        bool named_suffice = shape->required && bitmap_count(shape->required) >= shape->least->n_shares;
        g_autoptr(bitmap) nodes = bitmap_copy(named_suffice ? shape->required : shape->suitable);
        const struct partition *partition = i == 0 ? entry->partition : shape->partitions->pdata[0];
        bitmap_and(nodes, partition->nodes);
        bitmap_or(all, nodes);
    }
    return all;
}

/* A job that would not fit even if the nodes in service were idle claims nothing. */
static bool awaits_repairs(const struct pass *pass, const struct entry *entry, const bitmap *wanted, arena *pool)
{
    const struct machine *machine = pass->core->machine;
    if (bitmap_is_subset(wanted, machine->usable))
        return false;
    struct search search = {machine, NULL, entry->partition, NULL, machine->usable, .fewest_nodes = true};
    return place_job(entry->job, search, pool) == NULL;
}

static void wait_for_room(struct pass *pass, const struct entry *entry, arena *pool)
{
    struct job *job = entry->job;
    g_autoptr(bitmap) wanted = wanted_nodes(pass, entry);
    if (awaits_repairs(pass, entry, wanted, pool)) {
        job->reason = "ReqNodeNotAvail";
        return;
    }
    job->reason = bitmap_intersects(wanted, pass->claimed) ? "Priority" : "Resources";
    if (g_str_equal(job->reason, "Resources"))
        g_array_append_val(pass->core->sched->first_in_line, job->components[0].id);
    bool claims = policy_may_claim(pass->core, job, entry->partition, entry->priority);
    if (claims) {
        bitmap_or(pass->claimed, wanted);
        find_open(pass);
    }

    GHashTable **misfits = &pass->misfits[entry->partition->index];
    if (!*misfits)
        *misfits = g_hash_table_new(NULL, NULL);
    if (job->component_count == 1)
        g_hash_table_insert(*misfits, (void *)job->components[0].spec->shape, GINT_TO_POINTER(claims));
    if (!bitmap_intersects(pass->open, entry->partition->nodes))
        queue_pass_partition(pass->core->sched, entry->partition);
}

static bool is_known_misfit(const struct pass *pass, const struct entry *entry)
{
    GHashTable *misfits = pass->misfits[entry->partition->index];
    void *has_claimed;
    return misfits &&
           g_hash_table_lookup_extended(misfits, entry->job->components[0].spec->shape, NULL, &has_claimed) &&
           (has_claimed || !policy_may_claim(pass->core, entry->job, entry->partition, entry->priority));
}

/* Whether it started. */
static bool try_entry(struct pass *pass, const struct entry *entry)
{
    struct core *core = pass->core;
    struct job *job = entry->job;
    if (is_known_misfit(pass, entry))
        return false;
    g_autoptr(arena) pool = arena_new();
    const Allocation **allocations = NULL;
    const char *limit = waiting_reason(core, job, entry->partition);
    if (!limit) {
        struct search search = {core->machine, NULL, entry->partition, core->machine->usage, pass->open};
        allocations = place_job(job, search, pool);
        /* A range of nodes may be within limits at its low end only. */
        if (allocations && policy_blocks(core, job, entry->partition, allocations)) {
            search.fewest_nodes = true;
            allocations = place_job(job, search, pool);
            limit = allocations ? policy_blocks(core, job, entry->partition, allocations) : NULL;
        }
    }
    if (limit)
        job->reason = limit;
    else if (allocations)
        start(pass, entry, allocations);
    else
        wait_for_room(pass, entry, pool);
    return allocations && !limit;
}

static void forget_first_in_line(struct core *core)
{
    GArray *ids = core->sched->first_in_line;
    for (size_t i = 0; i < ids->len; i++) {
        struct job *job = jobs_find(core, g_array_index(ids, uint32_t, i));
        if (job && job->queued && g_str_equal(job->reason, "Resources"))
            job->reason = "Priority";
    }
    g_array_set_size(ids, 0);
}

bool sched_run(struct core *core)
{
    struct sched *sched = core->sched;
    queue_refresh_priorities(core);
    if (!sched->due)
        return false;
    sched->due = false;
    forget_first_in_line(core);

    g_autoptr(bitmap) claimed = bitmap_new(core->machine->node_count);
    g_autoptr(bitmap) open = bitmap_new(core->machine->node_count);
    g_autofree GHashTable **misfits = g_new0(GHashTable *, sched->queue_count);
    struct pass pass = {core, claimed, open, misfits};
    find_open(&pass);
    queue_rewind(sched);
    for (const struct entry *entry; (entry = queue_peek(sched));)
        if (!try_entry(&pass, entry))
            queue_pass(sched, entry);
    for (size_t i = 0; i < sched->queue_count; i++)
        g_clear_pointer(&misfits[i], g_hash_table_unref);
    return true;
}
