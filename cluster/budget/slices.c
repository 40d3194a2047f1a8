/* The slices' life: leases come in, and reports go out once the batch that led to them has committed. */
#include "cluster/budget/slices.h"

#include "cluster/budget/draws.h"
#include "cluster/job/table.h"
#include "cluster/run/segment.h"
#include "cluster/sched/sched.h"

struct budgets *budgets_new(void)
{
    struct budgets *budgets = g_new0(struct budgets, 1);
    budgets->index = budget_index_new(NULL, 0);
    budgets->holdings = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    budgets->touched = g_hash_table_new(NULL, NULL);
    budgets->demotions = g_array_new(false, false, sizeof(struct demotion));
    return budgets;
}

void budgets_free(struct budgets *budgets)
{
    budget_index_free(budgets->index);
    g_hash_table_unref(budgets->holdings);
    g_hash_table_unref(budgets->touched);
    g_array_unref(budgets->demotions);
    g_free(budgets);
}

static struct holding *touch(struct core *core, uint64_t budget)
{
    struct holding *holding = g_hash_table_lookup(core->budgets->holdings, &budget);
    if (!holding) {
        holding = g_new0(struct holding, 1);
        tenant_init(&holding->tenant, budget, core->now_ms);
        g_hash_table_insert(core->budgets->holdings, &holding->tenant.slice.budget, holding);
    }
    g_hash_table_add(core->budgets->touched, holding);
    return holding;
}

struct tenant *slices_tenant(struct core *core, uint64_t budget)
{
    return &touch(core, budget)->tenant;
}

/* Hours that have been taken away must not be spent while dbd's recall is on its way. */
void budgets_adopt(struct core *core, const Policy *policy)
{
    struct budgets *budgets = core->budgets;
    g_autoptr(budget_index) old = budgets->index;
    budgets->policy = policy->n_budgets ? policy : NULL;
    budgets->index = budget_index_new(policy->budgets, policy->n_budgets);

    EACH_VALUE (struct holding, holding, budgets->holdings) {
        const Budget *was = budget_find(old, holding->tenant.slice.budget);
        const Budget *is = budget_find(budgets->index, holding->tenant.slice.budget);
        if (was && is && was->total == is->total && was->start_time == is->start_time)
            continue;
        if (was && is && is->total <= was->total)
            tenant_return_idle(&holding->tenant);
        tenant_doubt(&holding->tenant);
        g_hash_table_add(budgets->touched, holding);
    }
}

bool budgets_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value, GError **err)
{
    const Slice *stored = pb_unpack(core->batch->pool, &slice__descriptor, value, err);
    if (!stored)
        return false;
    struct holding *holding = touch(core, stored->budget);
    holding->stored = *stored;
    holding->tenant.slice.granted = stored->granted;
    holding->tenant.slice.returned = stored->returned;
    holding->tenant.slice.spent = stored->spent;
    return true;
}

/* A job may have claimed several slices. Those that still wait will say so again. */
static void look_again(struct core *core)
{
    EACH_VALUE (struct holding, holding, core->budgets->holdings) {
        if (holding->tenant.slice.wanted)
            g_hash_table_add(core->budgets->touched, holding);
        holding->tenant.slice.wanted = 0;
    }
    sched_poke(core);
    requests_wake(core, core->budgets);
}

/* If dbd counts on a slice that is unknown here, the store was lost, and a report will set that right. */
bool budgets_handle_leases(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const Leases *leases = request->body;
    bool was_awaited = false;
    for (size_t i = 0; i < leases->n_leases; i++) {
        const Slice *slice = leases->leases[i]->slice;
        if (!g_hash_table_contains(core->budgets->holdings, &slice->budget) && !slice_idle(slice) && !slice->reserved)
            continue;
        was_awaited |= tenant_take_lease(slices_tenant(core, slice->budget), leases->leases[i], core->now_ms);
    }
    if (was_awaited)
        look_again(core);
    return true;
}

static bool has_passed_a_date(const struct core *core)
{
    const Policy *policy = core->budgets->policy;
    for (size_t i = 0; policy && i < policy->n_budgets; i++)
        if (budget_is_open(policy->budgets[i], core->budgets->last_tick) !=
            budget_is_open(policy->budgets[i], core->now))
            return true;
    return false;
}

static bool has_changed_budget(const struct core *core, const struct job *job)
{
    for (size_t i = 0; job->run->status.segment_start && i < job->component_count; i++)
        if (draws_change_between(job, i, core->budgets->last_tick, core->now))
            return true;
    return false;
}

void budgets_tick(struct core *core)
{
    struct budgets *budgets = core->budgets;
    if (has_passed_a_date(core))
        sched_poke(core);
    EACH_VALUE (struct holding, holding, budgets->holdings) {
        g_hash_table_add(budgets->touched, holding);
        const struct tenant *tenant = &holding->tenant;
        if (tenant_is_cut_off(tenant, core->now_ms) &&
            (tenant->slice.wanted || (tenant->is_short && !tenant_is_cut_off(tenant, budgets->last_tick * 1000))))
            look_again(core);
    }
    if (g_hash_table_size(budgets->holdings) > 0)
        EACH_VALUE (struct job, job, core->jobs->active)
            if (has_changed_budget(core, job))
                segments_repeat(core, job);
    budgets->last_tick = core->now;
}

static void store(struct core *core, struct holding *holding)
{
    const Slice *slice = &holding->tenant.slice;
    const Slice *stored = &holding->stored;
    if (slice->granted == stored->granted && slice->returned == stored->returned && slice->spent == stored->spent)
        return;
    holding->stored = *slice;
    batch_put(core->batch, RECORD_SLICE, batch_number_key(core->batch, slice->budget), slice);
}

static void flush_holding(struct core *core, struct holding *holding, SliceReports *reports)
{
    struct tenant *tenant = &holding->tenant;
    const uint64_t id = tenant->slice.budget;
    const Budget *budget = budget_find(core->budgets->index, id);
    const bool is_over = !budget || !budget_is_open(budget, core->now);
    if (is_over)
        tenant_return_idle(tenant);
    if (is_over && tenant_is_vacant(tenant)) {
        batch_delete(core->batch, RECORD_SLICE, batch_number_key(core->batch, id));
        g_hash_table_remove(core->budgets->holdings, &id);
        return;
    }
    store(core, holding);
    const Slice *report = tenant_report(tenant, core->now_ms);
    if (report)
        PB_ADD(core->batch->pool, reports, slices, (Slice *)report);
}

static int compare_reports(const void *left, const void *right)
{
    const uint64_t one = (*(const Slice *const *)left)->budget, other = (*(const Slice *const *)right)->budget;
    return (one > other) - (one < other);
}

void budgets_flush(struct core *core)
{
    if (g_hash_table_size(core->budgets->touched) == 0)
        return;
    SliceReports reports = SLICE_REPORTS__INIT;
    EACH_VALUE (struct holding, holding, core->budgets->touched)
        flush_holding(core, holding, &reports);
    g_hash_table_remove_all(core->budgets->touched);
    if (reports.n_slices == 0)
        return;
    /* The core does the same for the same inputs, wherever its memory lies. */
    qsort(reports.slices, reports.n_slices, sizeof(Slice *), compare_reports);
    batch_send(core->batch, (struct address){.role = ROLE_DBD}, VERB__SLICE_REPORT, &reports);
}
