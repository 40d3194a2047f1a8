#include "cluster/request/recovery.h"

#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/reservation/lifecycle.h"
#include "cluster/run/node_use.h"
#include "cluster/run/segment.h"
#include "cluster/run/step.h"
#include "common/base/limits.h"
#include "common/conf/conf.h"
#include "common/job/state.h"

enum {
    SKIPPED_IDS = 10000
};

void recovery_skip_ids(struct core *core, uint32_t used)
{
    core->record.next_id = MAX(core->record.next_id, (used & JOB_ID_LOCAL_MASK) + SKIPPED_IDS);
    core->record_changed = true;
}

bool recovery_await_ids(struct core *core, struct request *request, GError **err)
{
    if (!core->record.ids_unconfirmed || !core->conf->job_ids_await_dbd)
        return true;
    if (!request->expired)
        return request_hold(core, request, &core->record.ids_unconfirmed,
                            core->conf->message_timeout * INT64_C(1000) / 2);
    return error_set(err, ERR__DISABLED,
                     "cluster \"%s\" has a new store, and takes no job until skerry-dbd has said which job ids are "
                     "used (see JobIdsAwaitDbd)",
                     core->name);
}

void recovery_confirm_ids(struct core *core)
{
    if (!core->record.ids_unconfirmed)
        return;
    core->record.has_ids_unconfirmed = core->record.ids_unconfirmed = false;
    core->record_changed = true;
    requests_answer(core, &core->record.ids_unconfirmed, NULL);
}

static uint64_t key_of(uint32_t id, bool is_task, uint32_t task)
{
    return (uint64_t)id << 32 | (is_task ? task : UINT32_MAX);
}

static uint64_t job_key(const struct job *job)
{
    if (job->guest && job->guest->array)
        return key_of(job->guest->array->id, true, job->guest->array->task);
    return key_of(job->array ? job->array->id : job_id(job), job->status.has_array_task, job->status.array_task);
}

static uint64_t progress(const RunFate *fate)
{
    return (uint64_t)fate->run * 3 + (fate->state != JOB_STATE__PENDING) + job_state_is_final(fate->state);
}

/* Of a job's fates, in its several runs and clusters, the furthest counts. */
static GHashTable *index_fates(const LaterJobs *later_jobs, arena *pool)
{
    GHashTable *fates = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (size_t i = 0; i < later_jobs->n_fates; i++) {
        RunFate *fate = later_jobs->fates[i];
        uint64_t key = key_of(fate->id, fate->has_task, fate->task);
        const RunFate *other = g_hash_table_lookup(fates, &key);
        if (!other || progress(fate) > progress(other))
            g_hash_table_insert(fates, arena_copy(pool, &key, sizeof key), fate);
    }
    return fates;
}

static void split_tasks(struct core *core, const LaterJobs *later_jobs, bool pending)
{
    for (size_t i = 0; i < later_jobs->n_fates; i++) {
        const RunFate *fate = later_jobs->fates[i];
        struct array *array = fate->has_task ? array_find(core, fate->id) : NULL;
        if (array && bitmap_test(array->waiting, fate->task) && (fate->state == JOB_STATE__PENDING) == pending)
            array_split(core, array, fate->task);
    }
}

static bool runs_as_it_did(const struct job *job, const RunFate *fate)
{
    if (fate->run != job->status.run || job_state_is_final(fate->state))
        return false;
    if (job_is_away(job))
        return fate->state != JOB_STATE__PENDING;
    return fate->state == job->status.state && fate->suspend_time == job->run->status.suspend_time &&
           g_strcmp0(fate->nodes, job->components[0].placement->nodes) == 0 &&
           fate->steps_begun == job->run->status.next_step && fate->steps_running == job->run->steps->len;
}

static bool has_moved_on(const struct job *job, const RunFate *fate)
{
    if (!fate || fate->run < job->status.run)
        return false;
    return job_is_pending(job) && !job_is_away(job) ? fate->state != JOB_STATE__PENDING : !runs_as_it_did(job, fate);
}

/* Its nodes will find that nobody owns what is left of it, and end that. */
static void vacate(struct core *core, struct job *job)
{
    EACH_ITEM (const struct step, step, job->run->steps)
        for (struct node_step *node_step = step->node_steps; node_step < step->node_steps + step->node_count;
             node_step++)
            if (node_step->node)
                g_ptr_array_remove(node_step->node->node_steps, node_step);
    node_use_release(core, job);
    allocation_release(core, job);
    if (!job_is_ending(job))
        job_apply(job, JOB_END, 0);
}

static void drop(struct core *core, struct job *job, const RunFate *fate)
{
    JobState outcome = job_state_is_final(fate->state) ? fate->state : JOB_STATE__NODE_FAIL;
    if (job_is_active(job))
        vacate(core, job);
    parts_tell_job(core, job, JOB_PURGED); /* or it would leave with a stage-out to come, and so never have ended */
    job_apply(job, job_is_pending(job) ? JOB_WITHDRAW : JOB_FINISH, outcome);
    job_reconsider(core, job);
    jobs_purge(core, job);
}

/* dbd closes whatever an old store left open, so it must be told of this again. */
static void keep(struct core *core, struct job *job, const RunFate *fate)
{
    if (job_is_active(job)) {
        segments_repeat(core, job);
    } else if (!job_is_away(job)) {
        job->status.run = MAX(job->status.run, fate ? fate->run : 0);
        if (!job->status.hold)
            job->status.hold = JOB_STATUS__HOLD__BY_ADMIN;
    }
    job_changed(core, job);
}

static GPtrArray *unfinished_jobs(const struct core *core)
{
    GPtrArray *jobs = g_ptr_array_new();
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at))
        if (!job_is_finished(g_tree_node_value(at)))
            g_ptr_array_add(jobs, g_tree_node_value(at));
    return jobs;
}

void recovery_begin(struct core *core, const LaterJobs *later_jobs)
{
    core_skip_to_now(core);
    core->record.restored_ms = core->now_ms;
    core->record.has_restored_ms = true;
    recovery_skip_ids(core, MAX(later_jobs->highest_id, core->record.next_id));
    reservations_repeat(core);

    /* An array's last task inherits its row in the history, so that must not be one that is still to run. */
    split_tasks(core, later_jobs, true);
    split_tasks(core, later_jobs, false);

    g_autoptr(arena) pool = arena_new();
    g_autoptr(GHashTable) fates = index_fates(later_jobs, pool);
    g_autoptr(GPtrArray) jobs = unfinished_jobs(core);
    EACH_ITEM (struct job, job, jobs) {
        const RunFate *fate = g_hash_table_lookup(fates, &(uint64_t){job_key(job)});
        (has_moved_on(job, fate) ? drop : keep)(core, job, fate);
    }
}
