/* One job's way through the stages. */
#include "cluster/base/part.h"
#include "cluster/feature/burst_buffer/state.h"
#include "cluster/run/run.h"

enum {
    TEARDOWN_PAUSE_SECONDS = 60,
    MAX_FAILURE_BYTES = 500,
};

static void use_free(void *use)
{
    arena_free(((struct use *)use)->pool);
}

static void persistent_free(void *buffer)
{
    persistent_buffer__free_unpacked(buffer, NULL);
}

struct use *use_find(const struct core *core, const struct job *job)
{
    return job_spec(job)->burst_buffer ? g_hash_table_lookup(core->buffers->uses, &job->status.serial) : NULL;
}

static struct use *add_use(struct core *core, const BufferUse *record)
{
    arena *pool = arena_new();
    struct use *use = ARENA_NEW(pool, struct use, 1);
    *use = (struct use){.record = pb_copy(pool, record), .pool = pool};
    g_hash_table_replace(core->buffers->uses, &use->record->serial, use);
    return use;
}

static bool buffers_restore_use(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value,
                                GError **err)
{
    const BufferUse *record = pb_unpack(core->batch->pool, &buffer_use__descriptor, value, err);
    return record && add_use(core, record);
}

void use_save(struct core *core, const struct use *use)
{
    batch_put(core->batch, RECORD_BUFFER_USE, batch_number_key(core->batch, use->record->serial), use->record);
}

static void follow_stage(struct core *core, struct use *use)
{
    BufferUse__Stage stage = use->record->stage;
    use->job->is_staging_out = stage == STAGE(STAGING_OUT) || stage == STAGE(KEPT);
    if (stage == STAGE(STAGING_IN) || stage == STAGE(STAGING_OUT) || stage == STAGE(TEARDOWN))
        g_hash_table_add(core->buffers->working, use);
    else
        g_hash_table_remove(core->buffers->working, use);
    core->buffers->may_grant = true;
}

/* A use is stored only once something has happened to it. Other clusters' jobs get none. */
static void buffers_attach(struct core *core, struct job *job)
{
    if (!job_spec(job)->burst_buffer || job->guest)
        return;
    BufferUse fresh = BUFFER_USE__INIT;
    fresh.serial = job->status.serial;
    struct use *use = use_find(core, job) ? use_find(core, job) : add_use(core, &fresh);
    const struct directives *wants = directives_parse(job_spec(job)->burst_buffer, use->pool, NULL);
    use->job = job;
    use->wants = wants ? wants : ARENA_NEW(use->pool, struct directives, 1);
    follow_stage(core, use);
}

static void buffers_forget(struct core *core, const struct job *job)
{
    struct use *use = use_find(core, job);
    if (!use)
        return;
    batch_delete(core->batch, RECORD_BUFFER_USE, batch_number_key(core->batch, job->status.serial));
    g_hash_table_remove(core->buffers->working, use);
    g_hash_table_remove(core->buffers->uses, &job->status.serial);
}

void use_enter(struct core *core, struct use *use, BufferUse__Stage stage)
{
    BufferUse *record = use->record;
    record->stage = stage;
    record->order = core->record.next_serial++;
    core->record_changed = true;
    if (stage == STAGE(UNALLOCATED))
        record->size = record->was_used = record->hurried = false;
    follow_stage(core, use);
    if (g_hash_table_contains(core->buffers->working, use))
        order_send(core, use);
    use_save(core, use);
}

bool use_destroys(const struct use *use, const struct named_buffer *named)
{
    return named->actions & PERSISTENT_DESTROY && !use->record->has_destroyed_all;
}

static bool has_files_to_stage_out(const struct use *use)
{
    for (size_t i = 0; use->record->was_used && !use->record->hurried && i < use->wants->transfer_count; i++)
        if (use->wants->transfers[i].is_out)
            return true;
    return false;
}

/* A job that is requeued keeps its buffer as it is, for the next run. */
static void buffers_track(struct core *core, struct job *job)
{
    if (!use_find(core, job))
        buffers_attach(core, job);
    struct use *use = use_find(core, job);
    if (!use)
        return;
    BufferUse *record = use->record;
    core->buffers->may_grant = true;
    if (job_is_active(job) && !record->was_used) {
        record->was_used = true;
        use_save(core, use);
    }
    bool is_over = job_is_finished(job) && !(job->run && job->run->status.requeue);
    if (is_over && (record->stage == STAGE(STAGING_IN) || record->stage == STAGE(STAGED_IN)))
        use_enter(core, use, has_files_to_stage_out(use) ? STAGE(STAGING_OUT) : STAGE(TEARDOWN));
}

const char *use_obstacle(const struct core *core, const struct job *job)
{
    static const char *const reasons[] = {
        [STAGE(UNALLOCATED)] = "BurstBufferResources", [STAGE(STAGING_IN)] = "BurstBufferStageIn",
        [STAGE(STAGING_OUT)] = "BurstBufferStageOut",  [STAGE(KEPT)] = "BurstBufferOperation",
        [STAGE(TEARDOWN)] = "BurstBufferResources",
    };
    const struct use *use = use_find(core, job);
    return use ? reasons[use->record->stage] : NULL;
}

/* Whether the job has space, or work is being done for it. It is not purged until then. */
static bool buffers_are_held(const struct core *core, const struct job *job)
{
    const struct use *use = use_find(core, job);
    return use && use->record->stage != STAGE(UNALLOCATED);
}

/* For scancel --hurry: nothing more is to be staged out. */
static void hurry(struct core *core, struct job *job)
{
    struct use *use = use_find(core, job);
    use->record->hurried = true;
    if (job->is_staging_out)
        use_enter(core, use, STAGE(TEARDOWN));
    use_save(core, use);
    job_changed(core, job);
}

static void note_failure(struct core *core, struct use *use, const char *failure)
{
    if (g_strcmp0(use->record->failure, failure) == 0)
        return;
    use->record->failure = arena_strdup(use->pool, failure);
    use_save(core, use);
    g_ptr_array_add(core->batch->notes, arena_printf(core->batch->pool, "job %u: %s", job_id(use->job), failure));
    parts_tell(core, CLUSTER_BURST_BUFFER_FAILED);
}

void use_reject(struct core *core, struct use *use, const char *failure)
{
    note_failure(core, use, failure);
    if (!job_is_batch(use->job))
        run_end(core, use->job, JOB_STATE__FAILED);
    else if (!use->job->status.hold)
        use->job->status.hold = JOB_STATUS__HOLD__BY_USER;
}

static void finish_stage_in(struct core *core, struct use *use, const char *failure)
{
    if (failure) {
        use_enter(core, use, STAGE(TEARDOWN));
        use_reject(core, use, arena_printf(core->batch->pool, "stage-in failed %s", failure));
        return;
    }
    EACH_NAMED (named, use->wants) {
        const PersistentBuffer *buffer = persistent_find(core, job_login(use->job), named->name);
        if (buffer && use_destroys(use, named))
            persistent_forget(core, buffer);
    }
    use->record->has_destroyed_all = true;
    use_enter(core, use, STAGE(STAGED_IN));
}

static void finish_stage_out(struct core *core, struct use *use, const char *failure)
{
    if (failure)
        note_failure(core, use,
                     arena_printf(core->batch->pool, "stage-out failed %s; the buffer is kept until scancel --hurry %u",
                                  failure, job_id(use->job)));
    use_enter(core, use, failure ? STAGE(KEPT) : STAGE(TEARDOWN));
    parts_tell_job(core, use->job, JOB_STAGED_OUT);
}

/* The space is not free while the files are there, so this is tried until it works. */
static void finish_teardown(struct core *core, struct use *use, const char *failure)
{
    if (failure)
        note_failure(core, use, arena_printf(core->batch->pool, "teardown failed %s", failure));
    else
        use_enter(core, use, STAGE(UNALLOCATED));
    use->repeat_at = core->now + TEARDOWN_PAUSE_SECONDS;
}

static bool buffers_handle_result(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const BufferResult *result = request->body;
    struct use *use = g_hash_table_lookup(core->buffers->uses, &result->serial);
    if (!use || use->record->order != result->number || !g_hash_table_contains(core->buffers->working, use))
        return true;
    const char *failure =
        result->failure ? arena_printf(request->pool, "on %s: %.*s", use->record->node ? use->record->node : "a node",
                                       MAX_FAILURE_BYTES, result->failure)
                        : NULL;
    BufferUse__Stage stage = use->record->stage;
    (stage == STAGE(STAGING_IN)    ? finish_stage_in
     : stage == STAGE(STAGING_OUT) ? finish_stage_out
                                   : finish_teardown)(core, use, failure);
    job_changed(core, use->job);
    return true;
}

static const char *find_obstacle(struct core *core, const struct job *job)
{
    return use_obstacle(core, job);
}

static void note_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_PURGED)
        buffers_forget(core, job);
    else if (event == JOB_HURRIED && buffers_are_held(core, job))
        hurry(core, job);
}

static bool restore_job(struct core *core, struct job *job, const JobRecord *record G_GNUC_UNUSED,
                        GError **err G_GNUC_UNUSED)
{
    buffers_attach(core, job);
    return true;
}

static unsigned hash_use(const void *use)
{
    return (unsigned)((const struct use *)use)->record->serial;
}

static void init(struct core *core)
{
    struct buffers *buffers = core->buffers = g_new0(struct buffers, 1);
    buffers->uses = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, use_free);
    buffers->working = g_hash_table_new(hash_use, NULL);
    buffers->persistent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, persistent_free);
}

static void free_state(struct core *core)
{
    struct buffers *buffers = core->buffers;
    g_hash_table_unref(buffers->uses);
    g_hash_table_unref(buffers->working);
    g_hash_table_unref(buffers->persistent);
    g_free(buffers);
}

static const struct record_row records[] = {
    {RECORD_BUFFER_USE, buffers_restore_use},
    {RECORD_PERSISTENT_BUFFER, buffers_restore_persistent},
    {0},
};

static const struct verb_row verbs[] = {
    {VERB__BUFFER_LIST, buffers_handle_list},
    {VERB__BUFFER_RESULT, buffers_handle_result},
    {0},
};

const struct part burst_buffer_part = {
    .init = init,
    .free = free_state,
    .records = records,
    .verbs = verbs,
    .tick = buffers_tick,
    .settle = buffers_grant,
    .admit = buffers_admit,
    .prepare = buffers_track,
    .obstacle = find_obstacle,
    .keeps = buffers_are_held,
    .job_event = note_event,
    .restore_job = restore_job,
    .describe_job = buffers_describe,
    .explain_job = explain_buffers,
};
