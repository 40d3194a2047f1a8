/* The slices' life: leases come in, and reports go out once the batch that led to them has committed. */
#include "cluster/policy/allocation/slices.h"

#include "cluster/base/part.h"
#include "cluster/job/federated.h"
#include "cluster/job/view.h"
#include "cluster/policy/policy.h"

static struct held_slice *touch(struct core *core, uint64_t allocation)
{
    struct held_slice *held_slice = g_hash_table_lookup(core->allocations->held_slices, &allocation);
    if (!held_slice) {
        held_slice = g_new0(struct held_slice, 1);
        local_slice_init(&held_slice->local, allocation, core->now_ms);
        g_hash_table_insert(core->allocations->held_slices, &held_slice->local.slice.allocation, held_slice);
    }
    g_hash_table_add(core->allocations->touched, held_slice);
    return held_slice;
}

struct local_slice *slices_find(struct core *core, uint64_t allocation)
{
    return &touch(core, allocation)->local;
}

/* Hours that have been taken away must not be spent while dbd's recall is on its way. */
static void allocations_adopt(struct core *core, const Policy *policy)
{
    struct allocations *allocations = core->allocations;
    g_autoptr(allocation_index) old = allocations->index;
    allocations->policy = policy->n_allocations ? policy : NULL;
    allocations->index = allocation_index_new(policy->allocations, policy->n_allocations);

    EACH_VALUE (struct held_slice, held_slice, allocations->held_slices) {
        const Allocation *was = allocation_find(old, held_slice->local.slice.allocation);
        const Allocation *is = allocation_find(allocations->index, held_slice->local.slice.allocation);
        if (was && is && was->total == is->total && was->start_time == is->start_time)
            continue;
        if (was && is && is->total <= was->total)
            local_slice_return_idle(&held_slice->local);
        local_slice_invalidate(&held_slice->local);
        g_hash_table_add(allocations->touched, held_slice);
    }
}

static bool allocations_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                                GError **err)
{
    const Slice *stored = pb_unpack(core->batch->pool, &slice__descriptor, value, err);
    if (!stored)
        return false;
    struct held_slice *held_slice = touch(core, stored->allocation);
    held_slice->stored = *stored;
    held_slice->local.slice.granted = stored->granted;
    held_slice->local.slice.returned = stored->returned;
    held_slice->local.slice.spent = stored->spent;
    return true;
}

/* A job may have claimed several slices. Those that still wait will say so again. */
static void look_again(struct core *core)
{
    EACH_VALUE (struct held_slice, held_slice, core->allocations->held_slices) {
        if (held_slice->local.slice.wanted)
            g_hash_table_add(core->allocations->touched, held_slice);
        held_slice->local.slice.wanted = 0;
    }
    core_need_pass(core);
    requests_wake(core, core->allocations);
}

/* If dbd counts on a slice that is unknown here, the store was lost, and a report will set that right. */
static bool allocations_handle_leases(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const Leases *leases = request->body;
    bool was_awaited = false;
    for (size_t i = 0; i < leases->n_leases; i++) {
        const Slice *slice = leases->leases[i]->slice;
        if (!g_hash_table_contains(core->allocations->held_slices, &slice->allocation) && !slice_idle(slice) &&
            !slice->reserved)
            continue;
        was_awaited |= local_slice_take_lease(slices_find(core, slice->allocation), leases->leases[i], core->now_ms);
    }
    if (was_awaited)
        look_again(core);
    return true;
}

static bool has_passed_a_date(const struct core *core)
{
    const Policy *policy = core->allocations->policy;
    for (size_t i = 0; policy && i < policy->n_allocations; i++)
        if (allocation_is_open(policy->allocations[i], core->last_tick) !=
            allocation_is_open(policy->allocations[i], core->now))
            return true;
    return false;
}

/* Once a second: follows the allocations' dates, and notices that dbd has fallen silent. */
static void allocations_tick(struct core *core)
{
    struct allocations *allocations = core->allocations;
    if (has_passed_a_date(core))
        core_need_pass(core);
    EACH_VALUE (struct held_slice, held_slice, allocations->held_slices) {
        g_hash_table_add(allocations->touched, held_slice);
        const struct local_slice *local = &held_slice->local;
        if (local_slice_is_cut_off(local, core->now_ms) &&
            (local->slice.wanted || (local->is_short && !local_slice_is_cut_off(local, core->last_tick * 1000))))
            look_again(core);
    }
}

static void store(struct core *core, struct held_slice *held_slice)
{
    const Slice *slice = &held_slice->local.slice;
    const Slice *stored = &held_slice->stored;
    if (slice->granted == stored->granted && slice->returned == stored->returned && slice->spent == stored->spent)
        return;
    held_slice->stored = *slice;
    batch_put(core->batch, RECORD_SLICE, batch_number_key(core->batch, slice->allocation), slice);
}

static void flush_held_slice(struct core *core, struct held_slice *held_slice, SliceReports *reports)
{
    struct local_slice *local = &held_slice->local;
    const uint64_t id = local->slice.allocation;
    const Allocation *allocation = allocation_find(core->allocations->index, id);
    const bool is_over = !allocation || !allocation_is_open(allocation, core->now);
    if (is_over)
        local_slice_return_idle(local);
    if (is_over && local_slice_is_empty(local)) {
        batch_delete(core->batch, RECORD_SLICE, batch_number_key(core->batch, id));
        g_hash_table_remove(core->allocations->held_slices, &id);
        return;
    }
    store(core, held_slice);
    const Slice *report = local_slice_report(local, core->now_ms);
    if (report)
        PB_ADD(core->batch->pool, reports, slices, (Slice *)report);
}

/* At the end of a batch: stores the slices that have changed, and reports them. */
static void allocations_flush(struct core *core)
{
    if (g_hash_table_size(core->allocations->touched) == 0)
        return;
    SliceReports reports = SLICE_REPORTS__INIT;
    EACH_VALUE (struct held_slice, held_slice, core->allocations->touched)
        flush_held_slice(core, held_slice, &reports);
    g_hash_table_remove_all(core->allocations->touched);
    if (reports.n_slices == 0)
        return;
    batch_send(core->batch, (struct address){.role = ROLE_DBD}, VERB__SLICE_REPORT, &reports);
}

static void note_event(struct core *core, enum cluster_event event)
{
    if (event == CLUSTER_POLICY_CHANGED)
        allocations_adopt(core, policy_current(core));
}

static int64_t track(struct core *core, struct job *job)
{
    if (job->run)
        allocation_track(core, job);
    return INT64_MAX;
}

static void describe(const struct core *core, const struct job *job, JobView *view, unsigned details, arena *pool)
{
    if (details & VIEW_QUOTE && job_is_pending(job) && !job_is_away(job))
        view->quote = allocation_quote(core, job, view->component, NULL, job_multiplicity(job), pool);
}

static unsigned hash_held_slice(const void *held_slice)
{
    return (unsigned)((const struct held_slice *)held_slice)->local.slice.allocation;
}

static void init(struct core *core)
{
    struct allocations *allocations = core->allocations = g_new0(struct allocations, 1);
    allocations->index = allocation_index_new(NULL, 0);
    allocations->held_slices = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    allocations->touched = g_hash_table_new(hash_held_slice, NULL);
    allocations->demotions = g_array_new(false, false, sizeof(struct demotion));
}

static void free_state(struct core *core)
{
    struct allocations *allocations = core->allocations;
    allocation_index_free(allocations->index);
    g_hash_table_unref(allocations->held_slices);
    g_hash_table_unref(allocations->touched);
    g_array_unref(allocations->demotions);
    g_free(allocations);
}

static const struct record_row records[] = {
    {RECORD_SLICE, allocations_restore},
    {0},
};

static const struct verb_row verbs[] = {
    {VERB__SLICE_LEASE, allocations_handle_leases},
    {0},
};

const struct part allocation_part = {
    .init = init,
    .free = free_state,
    .records = records,
    .verbs = verbs,
    .tick = allocations_tick,
    .settle = allocations_demote,
    .flush = allocations_flush,
    .cluster_event = note_event,
    .track = track,
    .describe_job = describe,
};
