#include "cluster/job/table.h"

#include "cluster/job/array.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/outcomes.h"
#include "cluster/job/past_owners.h"
#include "cluster/job/spec.h"
#include "common/base/limits.h"
#include "common/conf/conf.h"

struct job *job_new(size_t component_count)
{
    struct job *job = g_malloc0(sizeof *job + component_count * sizeof *job->components);
    job_status__init(&job->status);
    job->component_count = component_count;
    return job;
}

const Caller *jobs_intern_owner(struct core *core, const Caller *owner)
{
    Caller without_person = *owner;
    without_person.person = NULL;
    g_autoptr(GBytes) key = pb_pack(&without_person);
    Caller *kept = g_hash_table_lookup(core->jobs->owners, key);
    if (!kept)
        g_hash_table_insert(core->jobs->owners, g_steal_pointer(&key), kept = pb_copy(core->jobs->pool, owner));
    return kept;
}

struct job *job_new_for(struct core *core, const Caller *owner, size_t component_count)
{
    struct job *job = job_new(component_count);
    job->owner = jobs_intern_owner(core, owner);
    job->status.uid = owner->uid;
    job->status.gid = owner->gid;
    job->status.user = g_intern_string(caller_person(owner));
    job->status.group = g_intern_string(owner->group ? owner->group : "");
    job->status.submit_time = core->now;
    return job;
}

void job_free(struct core *core, struct job *job)
{
    parts_tell_job(core, job, JOB_FREED);
    waits_clear(&job->waits);
    payload_release(core, &job->payload);
    for (size_t i = 0; i < job->component_count; i++)
        spec_release(core, job->components[i].spec);
    g_free(job);
}

static bool id_is_taken(const struct core *core, uint32_t id)
{
    const struct array *array = array_find(core, id);
    return jobs_find(core, id) || (array && array_has_jobs(array));
}

/* The first of count free ids in a row. They wrap at MaxJobId; jobs_have_room makes sure that there are some. */
static uint32_t find_ids(const struct core *core, size_t count)
{
    uint32_t prefix = core->member_number << JOB_ID_LOCAL_BITS;
    uint32_t last = MIN(core->conf->max_job_id, JOB_ID_LOCAL_MASK), lowest = MIN(core->conf->first_job_id, last);
    uint32_t first = MAX(core->record.next_id, lowest);
    for (size_t found = 0; found < count;) {
        if (first + found > last) {
            first = lowest;
            found = 0;
        } else if (id_is_taken(core, prefix | (first + found))) {
            first += found + 1;
            found = 0;
        } else {
            found++;
        }
    }
    return prefix | first;
}

uint32_t jobs_next_id(const struct core *core)
{
    return find_ids(core, 1);
}

bool jobs_have_room(const struct core *core, uint64_t count, size_t component_count, GError **err)
{
    const struct conf *conf = core->conf;
    if (core->jobs->unfinished + count > conf->max_job_count)
        return error_set(err, ERR__QUEUE_FULL, "the queue would hold more than its MaxJobCount of %u",
                         conf->max_job_count);
    /* Each array task will need an id of its own, and a heterogeneous job needs several in a row. */
    int64_t ids = (int64_t)MIN(conf->max_job_id, JOB_ID_LOCAL_MASK) - conf->first_job_id;
    uint64_t spoken_for = g_hash_table_size(core->jobs->by_id) * 2 + core->jobs->unfinished + count;
    if ((int64_t)(spoken_for * component_count) > ids)
        return error_set(err, ERR__QUEUE_FULL, "too few job ids are free between FirstJobId and MaxJobId");
    return true;
}

void jobs_insert(struct core *core, struct job *job)
{
    g_tree_insert(core->jobs->by_serial, &job->status.serial, job);
    for (size_t i = 0; i < job->component_count; i++)
        g_hash_table_insert(core->jobs->by_id, GUINT_TO_POINTER(job->components[i].id), job);
}

void jobs_add_unlisted(struct core *core, struct job *job)
{
    /* No need to store the count: this serial never leaves the controller, and the next that does is greater. */
    job->status.serial = core->record.next_serial++;
    g_tree_insert(core->jobs->by_serial, &job->status.serial, job);
}

void jobs_add_with_id(struct core *core, struct job *job, uint32_t id)
{
    for (size_t i = 0; i < job->component_count; i++)
        job->components[i].id = id + i;
    job->status.serial = core->record.next_serial++;
    core->record_changed = true;
    jobs_insert(core, job);
}

void jobs_add(struct core *core, struct job *job)
{
    uint32_t first = find_ids(core, job->component_count);
    for (size_t i = 0; i < job->component_count; i++)
        array_forget(core, first + i);
    core->record.next_id = (first & JOB_ID_LOCAL_MASK) + job->component_count;
    jobs_add_with_id(core, job, first);
}

void jobs_remove(struct core *core, struct job *job)
{
    job_unlink(core, job);
    g_tree_remove(core->jobs->by_serial, &job->status.serial);
    job_free(core, job);
}

void jobs_purge(struct core *core, struct job *job)
{
    if (!job->guest) {
        outcomes_keep(core, job);
        past_owners_keep(core, job);
    }
    parts_tell_job(core, job, JOB_PURGED);
    for (size_t i = 0; i < job->component_count; i++)
        g_hash_table_remove(core->jobs->by_id, GUINT_TO_POINTER(job->components[i].id));
    if (job->array)
        array_leave(core, job);
    batch_delete(core->batch, RECORD_JOB, batch_number_key(core->batch, job->status.serial));
    jobs_remove(core, job);
}

struct job *jobs_find(const struct core *core, uint32_t id)
{
    return g_hash_table_lookup(core->jobs->by_id, GUINT_TO_POINTER(id));
}

struct job *jobs_require(const struct core *core, uint32_t id, size_t *component, GError **err)
{
    struct job *job = jobs_find(core, id);
    if (!job)
        error_set(err, ERR__INVALID_JOB, "cluster \"%s\" has no job %u", core->name, id);
    else if (component)
        *component = id - job_id(job);
    return job;
}

void jobs_count_end(struct core *core, const struct job *job)
{
    struct job_counts *counts = &core->jobs->counts;
    JobState state = job->status.state;
    if (state == JOB_STATE__CANCELLED)
        counts->cancelled += job_multiplicity(job);
    else if (state == JOB_STATE__NODE_FAIL || state == JOB_STATE__BOOT_FAIL)
        counts->failed++;
    else if (job->run && !job->run->status.requeue)
        counts->completed++;
}

void jobs_clear(struct core *core)
{
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at))
        job_unlink(core, g_tree_node_value(at));
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at))
        job_free(core, g_tree_node_value(at));
}
