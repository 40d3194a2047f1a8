#include "cluster/core/core.h"

#include "cluster/core/dispatch.h"
#include "cluster/core/parts.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/record.h"
#include "cluster/job/table.h"
#include "cluster/node/machine.h"
#include "cluster/run/prolog_epilog.h"
#include "cluster/script/script.h"

enum {
    TICK_MS = 1000
};

static void advance(struct core *core, int64_t now_ms)
{
    core->now_ms = MAX(core->now_ms, now_ms);
    core->now = core->now_ms / 1000;
}

struct core *core_new(const struct conf *conf, int64_t now_ms, GError **err)
{
    struct machine *machine = machine_new(conf, err);
    if (!machine)
        return NULL;
    struct core *core = g_new0(struct core, 1);
    core->conf = conf;
    core->name = g_intern_string(conf->cluster_name);
    core->parts = all_parts;
    core->machine = machine;
    core->batch = batch_new();
    advance(core, now_ms);
    cluster_record__init(&core->record);
    core_skip_to_now(core);
    EACH_PART (part, core, init)
        part->init(core);
    return core;
}

static void free_parts(struct core *core)
{
    size_t count = 0;
    while (core->parts[count])
        count++;
    while (count-- > 0)
        if (core->parts[count]->free)
            core->parts[count]->free(core);
}

void core_free(struct core *core)
{
    parts_tell(core, CLUSTER_STOPPING);
    jobs_clear(core);
    free_parts(core);
    machine_free(core->machine);
    batch_free(core->batch);
    g_free(core);
}

void core_set_boot(struct core *core, uint64_t boot, int64_t since_boot_ms)
{
    PB_SET(&core->record, boot, boot);
    PB_SET(&core->record, clock_offset_ms, core->now_ms - since_boot_ms);
}

/* Within one boot it is known how long ago the record was stored, whatever has been done to the wall clock. Otherwise
 * the wall clock must be believed, unless it says that time has run backwards. */
static void resume_clock(struct core *core, ClusterRecord *stored)
{
    const ClusterRecord *own = &core->record;
    int64_t since_boot_ms = core->now_ms - own->clock_offset_ms, resumed_ms = since_boot_ms + stored->clock_offset_ms;
    bool is_same_boot = own->has_boot && own->boot == stored->boot && resumed_ms >= stored->clock_ms;
    int64_t now_ms = is_same_boot ? resumed_ms : MAX(core->now_ms, stored->clock_ms);

    core->now_ms = 0;
    advance(core, now_ms + core->clock_step_ms);
    stored->has_boot = stored->has_clock_offset_ms = false;
    core->record.clock_offset_ms = core->now_ms - since_boot_ms;
    stored->restored_ms += core->clock_step_ms;
}

static bool restore_cluster(struct core *core, ProtobufCBinaryData value, GError **err)
{
    ClusterRecord *record = pb_unpack(core->batch->pool, &cluster_record__descriptor, value, err);
    if (!record)
        return false;
    resume_clock(core, record);
    pb_overlay(&core->record, record);
    core->backup.epoch_guessed = false;

    return true;
}

bool core_restore(struct core *core, enum record_kind kind, ProtobufCBinaryData key, ProtobufCBinaryData value,
                  GError **err)
{
    if (kind == RECORD_CLUSTER)
        return restore_cluster(core, value, err);
    EACH_PART (part, core, records)
        for (const struct record_row *row = part->records; row->restore; row++)
            if (row->kind == kind)
                return row->restore(core, key, value, err);
    return error_set(err, ERR__INCOMPATIBLE, "release %s does not know records of kind %d", SKERRY_VERSION, kind);
}

void core_start(struct core *core)
{
    core->started_at = core->now;
    core->record.epoch++;
    core->record_changed = true;
    jobs_reconsider(core);
    EACH_PART (part, core, start)
        part->start(core);
    core->predecessor = NULL;
}

void core_handle(struct core *core, struct message *message, int64_t now_ms)
{
    advance(core, now_ms);
    dispatch_message(core, message);
}

void core_finish_script_call(struct core *core, uint64_t number, const char *failure, int64_t now_ms)
{
    advance(core, now_ms);
    ScriptCall__Kind kind;
    struct job *job = script_call_finish(core, number, &kind);
    if (job && job->run)
        prolog_epilog_finish(core, job, kind, failure);
}

static void tick(struct core *core)
{
    core->next_tick_ms = core->now_ms + TICK_MS;
    EACH_PART (part, core, tick)
        part->tick(core);
    core->last_tick = core->now;
}

/* Each part can give the others work: an end frees a dependant, whose start answers a held request. */
static bool settle_once(struct core *core)
{
    jobs_wake_due(core);
    EACH_PART (part, core, settle)
        if (part->settle(core))
            return true;
    return false;
}

struct batch *core_flush(struct core *core, int64_t now_ms)
{
    advance(core, now_ms);
    if (core->now_ms >= core->next_tick_ms)
        tick(core);
    while (settle_once(core))
        continue;
    EACH_PART (part, core, flush)
        part->flush(core);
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
    int64_t next = jobs_next_wake(core);
    EACH_PART (part, core, next_wake) {
        int64_t wake = part->next_wake(core);
        next = MIN(next, wake);
    }
    return next;
}

int64_t core_next_wake(const struct core *core)
{
    return MIN(core->next_tick_ms, core_next_work(core));
}
