/* What jobs and commands are told of the buffers. */
#include "cluster/feature/burst_buffer/state.h"
#include "cluster/policy/identity.h"
#include "cluster/policy/policy.h"
#include "cluster/request/why/inquiry.h"

static const char *state_name(const struct use *use)
{
    static const char *const names[] = {
        [STAGE(UNALLOCATED)] = "pending",     [STAGE(STAGING_IN)] = "staging-in", [STAGE(STAGED_IN)] = "staged-in",
        [STAGE(STAGING_OUT)] = "staging-out", [STAGE(KEPT)] = "stage-out-failed", [STAGE(TEARDOWN)] = "teardown",
    };
    if (job_is_active(use->job))
        return "running";
    return job_is_finished(use->job) && use->record->stage == STAGE(UNALLOCATED) ? "complete"
                                                                                 : names[use->record->stage];
}

/* As with DataWarp, a path ends with a slash. */
void buffers_describe(const struct core *core, const struct job *job, JobView *view, unsigned details G_GNUC_UNUSED,
                      arena *pool)
{
    const struct use *use = use_find(core, job);
    if (!use)
        return;
    view->buffer_state = state_name(use);
    if (use->record->failure)
        view->system_comment = use->record->failure;
    if (job->is_staging_out)
        view->reason = use_obstacle(core, job);
    if (use->record->size)
        PB_ADD(pool, view, buffer_paths, arena_printf(pool, "JOB_STRIPED=%s/", use->record->folder));
    EACH_NAMED (named, use->wants) {
        const PersistentBuffer *buffer = persistent_find(core, job_login(job), named->name);
        if (buffer && named->actions & PERSISTENT_USE)
            PB_ADD(pool, view, buffer_paths,
                   arena_printf(pool, "PERSISTENT_STRIPED_%s=%s/", named->name, buffer->folder));
    }
}

void explain_buffers(const struct inquiry *inquiry)
{
    const struct job *job = inquiry->job;
    const char *reason = use_obstacle(inquiry->core, job);
    if (!reason)
        return;
    const struct use *use = use_find(inquiry->core, job);
    if (use->record->failure)
        inquiry_add(inquiry, reason, PASSING, "%s", use->record->failure);
    else if (use->record->stage != STAGE(UNALLOCATED))
        inquiry_add(inquiry, reason, PASSING, "its burst buffer is in the state %s", state_name(use));
    else if (job->status.eligible_time)
        inquiry_add(inquiry, reason, PASSING,
                    "its burst buffers wait for space, or for the jobs that create or use them")
            ->remedy = "scontrol show burst";
}

static BufferView *add_view(const struct core *core, const struct request *request, BufferPage *page, uint32_t uid,
                            uint64_t size, bool is_own)
{
    bool is_private = core->conf->buffers.flags & BUFFERS_PRIVATE_DATA || core->conf->private_data & PRIVATE_JOBS;
    BufferView *view = PB_NEW(request->pool, buffer_view);
    view->uid = uid;
    view->size = size;
    page->used += size;
    if (size && (!is_private || is_own || policy_is_operator(core, request->caller)))
        PB_ADD(request->pool, page, buffers, view);
    return view;
}

bool buffers_handle_list(struct core *core, struct request *request, GError **err G_GNUC_UNUSED)
{
    const struct buffer_conf *conf = &core->conf->buffers;
    BufferPage *page = PB_NEW(request->pool, buffer_page);
    page->directory = conf->directory;
    page->pool = conf->pool;
    page->capacity = conf->capacity;
    page->granularity = conf->granularity;
    page->stage_in_timeout = conf->stage_in_timeout;
    page->stage_out_timeout = conf->stage_out_timeout;
    page->other_timeout = conf->other_timeout;
    EACH_VALUE (const PersistentBuffer, buffer, core->buffers->persistent) {
        BufferView *view =
            add_view(core, request, page, buffer->uid, buffer->size, request->caller->uid == buffer->uid);
        view->name = buffer->name;
        view->state = "allocated";
        view->since = buffer->created_at;
        view->user = identity_of_login(core, buffer->user);
        view->folder = buffer->folder;
    }
    EACH_VALUE (const struct use, use, core->buffers->uses) {
        BufferView *view = add_view(core, request, page, use->job->status.uid, use->record->size,
                                    job_belongs_to(use->job, request->caller));
        PB_SET(view, job, job_id(use->job));
        view->state = state_name(use);
        view->since = use->record->since;
        view->user = job_owner(use->job);
        view->folder = use->record->folder;
    }
    request->reply = page;
    return true;
}
