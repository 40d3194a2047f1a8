#include "tests/unit/cluster/bank.h"

#include "cluster/federation/guest.h"
#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "common/policy/tres.h"

enum {
    SILENCE_MS = 2500
};

static double seconds_of(int64_t amount)
{
    return allocation_hours(amount) * 3600;
}

void bank_credit(struct net *net, Allocation *allocation, int64_t seconds)
{
    allocation->total += allocation_cost(1, seconds);
    net_publish(net);
}

Allocation *bank_grant(struct net *net, int64_t seconds, const char *fields)
{
    arena *pool = net->rigs[0]->pool;
    if (!net->bank)
        net->bank = ARENA_NEW(pool, struct bank, 1);
    struct bank *bank = net->bank;
    Allocation *allocation = bank->allocations[bank->count] = PB_NEW(pool, allocation);
    allocation->id = allocation->created = bank->count + 1;
    allocation->name = arena_printf(pool, "b%zu", bank->count + 1);
    allocation->account = "science";
    rig_set_fields(allocation, fields, pool);
    for (size_t i = 0; i < net->count; i++) {
        bank->entries[bank->count][i] = (struct slice_entry){net->rigs[i]->core->name, SLICE__INIT};
        bank->entries[bank->count][i].slice.allocation = allocation->id;
    }
    bank->count++;
    bank_credit(net, allocation, seconds);
    return allocation;
}

static void lend(struct net *net, size_t from, const Slice *report, Leases *leases, arena *pool)
{
    struct bank *bank = net->bank;
    struct slice_table slice_table = {bank->allocations[report->allocation - 1]->total, net->count,
                                      bank->entries[report->allocation - 1], net->count};
    slice_table_take_report(&slice_table.entries[from], report);
    for (size_t i = 0; i < net->count; i++) {
        struct slice_entry *slice_entry = &slice_table.entries[i];
        slice_entry->in_reach = net->now_ms - bank->heard_at_ms[i] < SILENCE_MS;
        if (bank->reissues && !slice_entry->in_reach)
            slice_entry->slice.returned += slice_idle(&slice_entry->slice);
    }
    slice_table_grant(&slice_table);
    for (size_t i = 0; i < net->count; i++) {
        const Lease lease = slice_table_lease(&slice_table, &slice_table.entries[i]);
        if (slice_table.entries[i].in_reach && lease.slice->serial)
            PB_ADD(pool, &leases[i], leases, pb_copy(pool, &lease));
    }
}

void bank_take(struct net *net, size_t from, const Envelope *envelope)
{
    if (envelope->verb == VERB__CLUSTER_BEACON) {
        net->bank->heard_at_ms[from] = net->now_ms;
        return;
    }
    g_autoptr(arena) pool = arena_new();
    const SliceReports *reports = pb_unpack(pool, &slice_reports__descriptor, envelope->body, NULL);
    Leases leases[NET_MAX_CLUSTERS];
    for (size_t i = 0; i < NET_MAX_CLUSTERS; i++)
        leases__init(&leases[i]);
    for (size_t i = 0; i < reports->n_slices; i++)
        lend(net, from, reports->slices[i], leases, pool);
    for (size_t i = 0; i < net->count; i++) {
        if (leases[i].n_leases == 0)
            continue;
        Envelope *answer = PB_NEW(net->rigs[i]->pool, envelope);
        answer->verb = VERB__SLICE_LEASE;
        PB_SET(answer, body, pb_pack_in(net->rigs[i]->pool, &leases[i]));
        net_post(net, NET_DBD, i, answer);
    }
}

/* A piece of it closes when one allocation has paid its part, but stays among the draws until the whole does. */
static bool is_of_open_segment(const struct core *core, const Segment *piece)
{
    EACH_VALUE (const struct job, job, core->jobs->active)
        if (piece->serial == job->status.serial && piece->run == job->status.run &&
            piece->index >= job->run->status.segment)
            return true;
    return false;
}

/* As in dbd, a segment replaces the earlier ones with its key. */
static double spent_on(const struct rig *rig, const Allocation *allocation)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    double seconds = 0;
    for (size_t i = rig->outbox->len; i-- > 0;) {
        const Segment *segment = ((const Change *)rig->outbox->pdata[i])->segment;
        if (segment && segment->has_end_time && segment->allocation == allocation->id &&
            g_hash_table_add(seen, g_strdup_printf("%" G_GUINT64_FORMAT " %u %u %u", segment->serial, segment->run,
                                                   segment->component, segment->index)) &&
            !is_of_open_segment(rig->core, segment))
            seconds += segment->billing * segment->usage_factor * (double)(segment->end_time - segment->start_time);
    }
    return seconds;
}

double bank_spent(const struct net *net, const Allocation *allocation)
{
    double seconds = 0;
    for (size_t i = 0; i < net->count; i++)
        seconds += spent_on(net->rigs[i], allocation);
    return seconds;
}

/* allocation may be NULL, for all. */
static double drawn_by(const struct job *job, const Allocation *allocation)
{
    int64_t amount = 0;
    for (size_t i = 0; i < job->component_count; i++)
        for (size_t j = 0; j < job->components[i].placement->n_draws; j++)
            if (!allocation || job->components[i].placement->draws[j]->allocation == allocation->id)
                amount += job->components[i].placement->draws[j]->amount;
    return seconds_of(amount);
}

double bank_drawn(const struct net *net, const Allocation *allocation)
{
    double seconds = 0;
    for (size_t i = 0; i < net->count; i++) {
        EACH_VALUE (const struct job, job, net->rigs[i]->core->jobs->active)
            seconds += drawn_by(job, allocation);
        EACH_VALUE (const struct job, job, net->rigs[i]->core->fed->claims)
            seconds += job_is_claimant(job) ? drawn_by(job, allocation) : 0;
    }
    return seconds;
}

static bool is_paid_for(const struct core *core, const struct job *job)
{
    uint64_t cpus = 0;
    for (size_t i = 0; i < job->component_count; i++)
        cpus += tres_count(TRES_LIST(job->components[i].placement, resources), "cpu");
    return drawn_by(job, NULL) >=
           (double)cpus * (job_time_limit(job) * 60.0 + core->conf->kill_wait - job->run->status.elapsed);
}

const char *bank_audit(const struct net *net)
{
    arena *pool = net->rigs[0]->pool;
    for (size_t i = 0; i < net->bank->count; i++) {
        const Allocation *allocation = net->bank->allocations[i];
        const double committed = bank_spent(net, allocation) + bank_drawn(net, allocation);
        if (committed > seconds_of(allocation->total) + 1e-6)
            return arena_printf(pool, "allocation %s is overspent: %g of %g", allocation->name, committed,
                                seconds_of(allocation->total));
    }
    for (size_t i = 0; i < net->count; i++)
        EACH_VALUE (const struct job, job, net->rigs[i]->core->jobs->active)
            if (!job_is_ending(job) && !is_paid_for(net->rigs[i]->core, job))
                return arena_printf(pool, "job %u could run beyond what it has drawn", job_id(job));
    return NULL;
}
