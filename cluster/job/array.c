#include "cluster/job/array.h"

#include <string.h>

#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "common/text/indexset.h"
#include "common/text/number.h"

static void summarise(struct array *array)
{
    ArrayView *summary = &array->summary;
    array_view__init(summary);
    PB_SET(summary, count, bitmap_count(array->tasks));
    PB_SET(summary, min, bitmap_next(array->tasks, 0));
    PB_SET(summary, max, bitmap_last(array->tasks));
    uint32_t step = summary->count > 1 ? bitmap_next(array->tasks, summary->min + 1) - summary->min : 1;
    EACH_BIT (task, array->tasks)
        if ((task - summary->min) % step || (summary->max - summary->min) / step + 1 != summary->count)
            step = 1;
    PB_SET(summary, step, step);
}

/* Takes tasks. */
static struct array *array_new(bitmap *tasks)
{
    struct array *array = g_new0(struct array, 1);
    array->tasks = tasks;
    array->waiting = bitmap_copy(tasks);
    array->failed = bitmap_new(bitmap_size(tasks));
    array->members = g_hash_table_new(NULL, NULL);
    summarise(array);
    array->waiting_count = array->summary.count;
    return array;
}

struct array *array_parse(const char *text, uint32_t max_size, GError **err)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *indexes = g_strndup(text, strcspn(text, "%"));
    const char *percent = strchr(text, '%');
    uint32_t throttle = 0;
    bitmap *tasks = NULL;
    if (!percent || number_parse_u32(percent + 1, 0, INT32_MAX, &throttle, &cause))
        tasks = indexset_parse(indexes, MIN(max_size, INDEXSET_LIMIT), &cause);
    if (!tasks) {
        error_set(err, ERR__INVALID_ARRAY, "%s", cause->message);
        return NULL;
    }
    struct array *array = array_new(tasks);
    array->throttle = throttle;
    return array;
}

void array_free(struct array *array)
{
    bitmap_free(array->tasks);
    bitmap_free(array->waiting);
    bitmap_free(array->failed);
    g_hash_table_unref(array->members);
    g_free(array);
}

static void touch(struct core *core, struct array *array)
{
    if (!array->unsaved)
        g_ptr_array_add(core->jobs->unsaved_arrays, array);
    array->unsaved = true;
}

static void insert(struct core *core, struct array *array, uint32_t id)
{
    array->id = array->summary.id = id;
    g_hash_table_insert(core->jobs->arrays, GUINT_TO_POINTER(id), array);
}

void array_add(struct core *core, struct array *array, struct job *remainder)
{
    insert(core, array, job_id(remainder));
    array_join(array, remainder);
    touch(core, array);
}

struct array *array_find(const struct core *core, uint32_t id)
{
    return g_hash_table_lookup(core->jobs->arrays, GUINT_TO_POINTER(id));
}

bool array_has_jobs(const struct array *array)
{
    return array->remainder || g_hash_table_size(array->members) > 0;
}

struct job *array_task_job(const struct array *array, uint32_t task)
{
    return bitmap_test(array->waiting, task) ? array->remainder
                                             : g_hash_table_lookup(array->members, GUINT_TO_POINTER(task));
}

GPtrArray *array_jobs(const struct array *array)
{
    GPtrArray *jobs = g_ptr_array_new();
    if (array->remainder)
        g_ptr_array_add(jobs, array->remainder);
    EACH_VALUE (struct job, job, array->members)
        g_ptr_array_add(jobs, job);
    return jobs;
}

void array_join(struct array *array, struct job *job)
{
    job->array = array;
    if (job->status.has_array_task)
        g_hash_table_insert(array->members, GUINT_TO_POINTER(job->status.array_task), job);
    else
        array->remainder = job;
}

static struct job *copy_remainder(struct core *core, const struct job *remainder)
{
    struct job *job = job_new(1);
    job->status = remainder->status;
    job->owner = remainder->owner;
    job->payload = payload_share(&remainder->payload);
    job->priority = remainder->priority;
    job->components[0].spec = spec_share(remainder->components[0].spec);
    job->components[0].told = EVENT_KIND__JOB_SUBMITTED;
    jobs_add(core, job);
    return job;
}

struct job *array_split(struct core *core, struct array *array, uint32_t task)
{
    struct job *remainder = array->remainder;
    bitmap_clear(array->waiting, task);
    bool is_last = --array->waiting_count == 0;
    struct job *job = is_last ? g_steal_pointer(&array->remainder) : copy_remainder(core, remainder);
    PB_SET(&job->status, array_task, task);
    array_join(array, job);
    EACH_PART (part, core, split_job)
        part->split_job(core, job, remainder);
    if (!is_last)
        job_changed(core, remainder);
    touch(core, array);
    return job;
}

void array_split_all(struct core *core, struct array *array)
{
    EACH_BIT (task, array->waiting)
        job_changed(core, array_split(core, array, task));
}

bool array_is_throttled(const struct array *array)
{
    return array->throttle && array->active >= array->throttle;
}

void array_set_throttle(struct core *core, struct array *array, uint32_t throttle)
{
    array->throttle = throttle;
    touch(core, array);
    core_need_pass(core);
}

bool array_note_mail(struct core *core, struct array *array, uint32_t event)
{
    if (array->mailed & event)
        return false;
    array->mailed |= event;
    touch(core, array);
    return true;
}

void array_track(struct core *core, struct job *job)
{
    struct array *array = job->array;
    bool active = job_is_active(job) || job_is_away(job);
    if (job->counted_active && !active && array->throttle)
        core_need_pass(core);
    array->unfinished += !job_is_over(job) - job->counted_unfinished;
    array->active += active - job->counted_active;
    job->counted_unfinished = !job_is_over(job);
    job->counted_active = active;
    if (job_start_time(job) && !array->started_at) {
        array->started_at = core->now;
        touch(core, array);
    }
}

void array_leave(struct core *core, struct job *job)
{
    struct array *array = job->array;
    if (array_is_remainder(job)) {
        bitmap_or(array->failed, array->waiting);
        bitmap_clear_all(array->waiting);
        array->waiting_count = 0;
        array->remainder = NULL;
    } else {
        g_hash_table_remove(array->members, GUINT_TO_POINTER(job->status.array_task));
        if (job->status.state != JOB_STATE__COMPLETED)
            bitmap_set(array->failed, job->status.array_task);
    }
    array->worst_exit_code = MAX(array->worst_exit_code, (uint32_t)job_exit_status(job));
    touch(core, array);
}

void array_forget(struct core *core, uint32_t id)
{
    struct array *array = array_find(core, id);
    if (!array)
        return;
    g_ptr_array_remove_fast(core->jobs->unsaved_arrays, array);
    g_hash_table_remove(core->jobs->arrays, GUINT_TO_POINTER(id));
    batch_delete(core->batch, RECORD_ARRAY, batch_number_key(core->batch, id));
}

void arrays_save(struct core *core)
{
    arena *pool = core->batch->pool;
    EACH_ITEM (struct array, array, core->jobs->unsaved_arrays) {
        ArrayRecord record = ARRAY_RECORD__INIT;
        record.id = array->id;
        record.tasks = arena_adopt(pool, indexset_fold(array->tasks));
        record.waiting = arena_adopt(pool, indexset_fold(array->waiting));
        record.failed = arena_adopt(pool, indexset_fold(array->failed));
        record.throttle = array->throttle;
        record.started_at = array->started_at;
        record.worst_exit_code = array->worst_exit_code;
        PB_SET(&record, mailed, array->mailed);
        batch_put(core->batch, RECORD_ARRAY, batch_number_key(core->batch, array->id), &record);
        array->unsaved = false;
    }
    g_ptr_array_set_size(core->jobs->unsaved_arrays, 0);
}

static bool restore_set(bitmap *set, const char *text, GError **err)
{
    bitmap_clear_all(set);
    g_autoptr(bitmap) parsed = *text ? indexset_parse(text, INDEXSET_LIMIT, err) : bitmap_new(0);
    if (parsed)
        bitmap_or(set, parsed);
    return parsed != NULL;
}

bool array_restore(struct core *core, ProtobufCBinaryData key G_GNUC_UNUSED, ProtobufCBinaryData value, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    const ArrayRecord *record = pb_unpack(pool, &array_record__descriptor, value, err);
    struct array *array = record ? array_parse(record->tasks, INDEXSET_LIMIT, err) : NULL;
    if (!array)
        return false;
    insert(core, array, record->id);
    array->throttle = record->throttle;
    array->started_at = record->started_at;
    array->mailed = record->mailed;
    array->worst_exit_code = record->worst_exit_code;
    if (!restore_set(array->waiting, record->waiting, err) || !restore_set(array->failed, record->failed, err))
        return false;
    array->waiting_count = bitmap_count(array->waiting);
    return true;
}
