#include "cluster/job/record.h"

#include "cluster/base/outbox.h"
#include "cluster/job/array.h"
#include "cluster/job/clock_step.h"
#include "cluster/job/events.h"
#include "cluster/job/outcomes.h"
#include "cluster/job/past_owners.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"

static void store(struct core *core, struct job *job)
{
    arena *pool = core->batch->pool;
    JobRecord record = JOB_RECORD__INIT;
    record.status = &job->status;
    record.owner = job->siblings ? NULL : (Caller *)job->owner;
    for (size_t i = 0; i < job->component_count; i++) {
        ComponentRecord *component = PB_NEW(pool, component_record);
        component->id = job->components[i].id;
        component->spec = spec_save(job->components[i].spec, pool);
        if (job->components[i].told)
            PB_SET(component, told, job->components[i].told);
        PB_ADD(pool, &record, components, component);
    }
    record.n_payload = payload_hashes(&job->payload, pool, &record.payload);
    if (job->array)
        PB_SET(&record, array, job->array->id);
    EACH_PART (part, core, save_job)
        part->save_job(core, job, &record);
    batch_put(core->batch, RECORD_JOB, batch_number_key(core->batch, job->status.serial), &record);
}

JobView *job_accounting_view(const struct core *core, const struct job *job, size_t component)
{
    JobView *view = job_view(core, job, component, VIEW_DEPENDENCY | VIEW_RESOURCES | VIEW_WAITS, core->batch->pool);
    view->user = job->status.user;
    /* A run is over for accounting only when its end time is final. */
    if (view->state == JOB_STATE__COMPLETING)
        view->state = JOB_STATE__RUNNING;
    return view;
}

void job_account(struct core *core, struct job *job, bool is_requeued)
{
    for (size_t i = 0; i < job->component_count; i++) {
        Change change = CHANGE__INIT;
        change.job = job_accounting_view(core, job, i);
        if (!job->guest)
            events_add_for_job(core, &job->components[i], is_requeued, &change);
        outbox_add(core, &change);
    }
}

void jobs_save(struct core *core)
{
    EACH_ITEM (struct job, job, core->jobs->unsaved) {
        if (job->unaccounted)
            job_account(core, job, false);
        store(core, job);
        job->unsaved = job->unaccounted = false;
    }
    g_ptr_array_set_size(core->jobs->unsaved, 0);
    arrays_save(core);
    outcomes_save(core);
    past_owners_save(core);
}

static bool restore_components(struct core *core, struct job *job, const JobRecord *record, GError **err)
{
    for (size_t i = 0; i < job->component_count; i++) {
        job->components[i].id = record->components[i]->id;
        job->components[i].told = PB_GET(record->components[i], told, 0);
        job->components[i].spec = spec_restore(core, record->components[i]->spec, err);
        if (!job->components[i].spec)
            return false;
    }
    if (job->component_count == 0 || (record->has_array && !array_find(core, record->array)))
        return error_set(err, ERR__STORAGE, "a job's record is incomplete");
    job->payload = payload_restore(core, record->payload, record->n_payload);
    return true;
}

/* Release 0.1.0 kept the owner's other groups only for a job that other clusters may run. */
static const Caller *restore_owner(struct core *core, const JobRecord *record)
{
    const JobStatus *status = record->status;
    Caller plain = {PROTOBUF_C_MESSAGE_INIT(&caller__descriptor), status->uid, status->gid, status->user,
                    status->group};
    PB_SET(&plain, is_site_admin, status->uid == 0);
    return jobs_intern_owner(core, record->siblings ? record->siblings->caller
                                   : record->owner  ? record->owner
                                                    : &plain);
}

bool job_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    JobRecord *record = pb_unpack(pool, &job_record__descriptor, value, err);
    if (!record)
        return false;
    if (core->clock_step_ms)
        clock_step_job(record, core->clock_step_ms);
    struct job *job = job_new(record->n_components);
    pb_overlay(&job->status, record->status);
    job->status.user = g_intern_string(job->status.user);
    job->status.group = g_intern_string(job->status.group);
    job->owner = restore_owner(core, record);
    if (!restore_components(core, job, record, err)) {
        job_free(core, job);
        return false;
    }
    waits_restore(&job->waits, record->waits, record->n_waits);
    waits_turn(&job->waits, g_intern_string(record->waiting_for), record->waits_as_of);
    jobs_insert(core, job);
    if (record->has_array)
        array_join(array_find(core, record->array), job);
    EACH_PART (part, core, restore_job)
        if (!part->restore_job(core, job, record, err))
            return false;
    if (job->array)
        array_track(core, job);
    return true;
}
