#include "cluster/core/core.h"

#include "cluster/admit/job_submit.h"
#include "cluster/beacon/beacon.h"
#include "cluster/core/receipts.h"
#include "cluster/depend/singleton.h"
#include "cluster/depend/watch.h"
#include "cluster/feature/burst_buffer/burst_buffer.h"
#include "cluster/feature/nonstop/replace.h"
#include "cluster/feature/nonstop/spares.h"
#include "cluster/feature/trigger/trigger.h"
#include "cluster/federation/bid.h"
#include "cluster/federation/offer.h"
#include "cluster/job/array.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/outcomes.h"
#include "cluster/job/record.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/policy.h"
#include "cluster/policy/reservation/lifecycle.h"
#include "cluster/request/partitions.h"
#include "cluster/request/peers.h"
#include "cluster/run/fault.h"
#include "cluster/run/health.h"
#include "cluster/run/noded_session.h"
#include "cluster/sched/sched.h"
#include "cluster/script/script.h"
#include "cluster/select/shape.h"

enum {
    TICK_MS = 1000,
    /* A new store begins its serials at the time, shifted this far, so that they follow those of a store that was
     * lost. */
    SERIAL_SHIFT = 22,
};

static void advance(struct core *core, int64_t now_ms)
{
    core->now_ms = MAX(core->now_ms, now_ms);
    core->now = core->now_ms / 1000;
}

void core_skip_to_now(struct core *core)
{
    core->succession.epoch_guessed = true;
    core->record.epoch = MAX(core->record.epoch, (uint64_t)core->now);
    core->record.next_serial = MAX(core->record.next_serial, (uint64_t)core->now << SERIAL_SHIFT);
}

struct core *core_new(const struct conf *conf, int64_t now_ms, GError **err)
{
    struct machine *machine = machine_new(conf, err);
    if (!machine)
        return NULL;
    struct core *core = g_new0(struct core, 1);
    core->conf = conf;
    core->name = g_intern_string(conf->cluster_name);
    advance(core, now_ms);
    cluster_record__init(&core->record);
    core_skip_to_now(core);
    core->batch = batch_new();
    core->doors = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    core->requests = requests_new();
    core->receipts = receipts_new();
    core->blobs = blobs_new();
    core->machine = machine;
    core->shapes = shapes_new();
    core->jobs = jobs_new();
    core->depends = depends_new();
    core->singletons = singletons_new();
    core->fed = fed_new();
    core->calendar = calendar_new();
    core->sched = sched_new(core);
    core->policy = policy_new();
    core->allocations = allocations_new();
    core->chores = chores_new();
    core->screen = screen_new();
    core->triggers = triggers_new();
    core->buffers = buffers_new();
    return core;
}

void core_free(struct core *core)
{
    bids_release_all(core);
    jobs_free(core);
    offers_free(core);
    g_queue_clear(&core->replacing);
    fed_free(core->fed);
    singletons_free(core->singletons);
    buffers_free(core->buffers);
    triggers_free(core->triggers);
    screen_free(core->screen);
    chores_free(core->chores);
    allocations_free(core->allocations);
    policy_free(core->policy);
    sched_free(core->sched);
    calendar_free(core->calendar);
    depends_free(core->depends);
    shapes_free(core->shapes);
    machine_free(core->machine);
    blobs_free(core->blobs);
    receipts_free(core->receipts);
    requests_free(core->requests);
    g_hash_table_unref(core->doors);
    batch_free(core->batch);
    g_free(core);
}

static bool restore_cluster(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                            GError **err)
{
    const ClusterRecord *record = pb_unpack(core->batch->pool, &cluster_record__descriptor, value, err);
    if (!record)
        return false;
    pb_overlay(&core->record, record);
    core->succession.epoch_guessed = false;
    advance(core, record->clock_ms);
    return true;
}

static const struct {
    enum record_kind kind;
    bool (*restore)(struct core *core, ProtobufCBinaryData key, ProtobufCBinaryData value, GError **err);
} restorers[] = {
    {RECORD_CLUSTER, restore_cluster},
    {RECORD_PARTITIONS, edits_restore},
    {RECORD_POLICY, policy_restore},
    {RECORD_USAGE, policy_restore_usage},
    {RECORD_SLICE, allocations_restore},
    {RECORD_NODE, health_restore},
    {RECORD_OUTCOMES, outcomes_restore},
    {RECORD_ARRAY, array_restore},
    {RECORD_JOB, job_restore},
    {RECORD_RECEIPT, receipts_restore},
    {RECORD_CHORE, chores_restore},
    {RECORD_RESERVATION, reservation_restore},
    {RECORD_TRIGGER, triggers_restore},
    {RECORD_BUFFER_USE, buffers_restore_use},
    {RECORD_PERSISTENT_BUFFER, buffers_restore_persistent},
};

bool core_restore(struct core *core, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value,
                  GError **err)
{
    for (size_t i = 0; i < G_N_ELEMENTS(restorers); i++)
        if (restorers[i].kind == kind)
            return restorers[i].restore(core, key, value, err);
    return error_set(err, ERR__STORAGE, "record of unknown kind %d", kind);
}

static void add_billing_capacity(struct core *core)
{
    struct machine *machine = core->machine;
    for (size_t i = 0; i < machine->node_count; i++)
        tres_add(machine->pool, &machine->resources, "billing", policy_node_billing(core, &machine->nodes[i]));
}

void core_start(struct core *core)
{
    core->started_at = core->now;
    core->record.epoch++;
    core->record_changed = true;
    add_billing_capacity(core);
    agents_start(core);
    triggers_start(core);
    if (core->predecessor)
        requests_take_over(core, g_steal_pointer(&core->predecessor));
    jobs_reconsider(core);
    health_start(core);
    fault_drop_vanished_nodes(core);
    replace_start(core);
}

void core_handle(struct core *core, struct message *message, int64_t now_ms)
{
    advance(core, now_ms);
    requests_take(core, message);
}

void core_finish_chore(struct core *core, uint64_t number, const char *failure, int64_t now_ms)
{
    advance(core, now_ms);
    chore_finish(core, number, failure);
}

/* Housekeeping only: no job waits for a tick to be submitted, start, end or be released. */
static void tick(struct core *core)
{
    core->next_tick_ms = core->now_ms + TICK_MS;
    requests_expire(core);
    receipts_expire(core);
    agents_tick(core);
    exchange_tick(core);
    policy_tick(core);
    allocations_tick(core);
    buffers_tick(core);
    triggers_tick(core);
    beacon_send(core);
}

/* Each of these can give the others work: an end frees a dependant, whose start answers a held request. */
static void settle(struct core *core)
{
    bool busy = true;
    while (busy) {
        jobs_wake_due(core);
        reservations_review(core);
        replace_run(core);
        spares_refill(core);
        busy = watches_stir(core) || buffers_grant(core) || sched_run(core) || allocations_demote(core) ||
               requests_resume(core);
    }
}

struct batch *core_flush(struct core *core, int64_t now_ms)
{
    advance(core, now_ms);
    if (core->now_ms >= core->next_tick_ms)
        tick(core);
    settle(core);
    exchange_flush(core);
    allocations_flush(core);
    triggers_flush(core);
    jobs_save(core);
    if (core->record_changed || core->batch->changes->len) {
        core->record.clock_ms = core->now_ms;
        batch_put(core->batch, RECORD_CLUSTER, batch_name_key("cluster"), &core->record);
        core->record_changed = false;
    }
    struct batch *batch = core->batch;
    batch->now = core->now;
    core->batch = batch_new();
    return batch;
}

int64_t core_next_work(const struct core *core)
{
    return MIN(MIN(jobs_next_wake(core), offers_next_wake(core)),
               MIN(sched_next_wake(core), reservations_next_wake(core)));
}

int64_t core_next_wake(const struct core *core)
{
    return MIN(core->next_tick_ms, core_next_work(core));
}
