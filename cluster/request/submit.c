/* sbatch, srun and salloc ask for a job, or ask when one would start. */
#include "cluster/admit/admit.h"
#include "cluster/admit/job_submit.h"
#include "cluster/depend/dependency.h"
#include "cluster/depend/singleton.h"
#include "cluster/federation/siblings.h"
#include "cluster/job/array.h"
#include "cluster/job/spec.h"
#include "cluster/job/table.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/members.h"
#include "cluster/policy/policy.h"
#include "cluster/request/handlers.h"
#include "cluster/request/recovery.h"
#include "cluster/run/run.h"
#include "cluster/sched/backfill.h"
#include "cluster/sched/sched.h"
#include "common/base/limits.h"
#include "common/job/traits.h"

/* A job that has been checked, and is in no table yet. */
struct draft {
    struct core *core;
    struct job *job;
    struct array *array;
    const Payload *payload;
    const Submission *asked; /* by the user, which is what other clusters are offered */
    GError *refusal;         /* job_submit.lua's */
};

static void draft_clear(struct draft *draft)
{
    if (draft->job)
        job_free(draft->core, draft->job);
    g_clear_pointer(&draft->array, array_free);
    g_clear_error(&draft->refusal);
}

typedef struct draft job_draft;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job_draft, draft_clear)

static bool check_form(const Submission *submission, GError **err)
{
    if (submission->n_components < 1 || submission->n_components > MAX_JOB_COMPONENTS)
        return error_set(err, ERR__BAD_INPUT, "a job has from 1 to %d components", MAX_JOB_COMPONENTS);
    for (size_t i = 0; i < submission->n_components; i++) {
        const JobSpec *spec = submission->components[i];
        if (spec->array && (submission->n_components > 1 || !submission->has_payload))
            return error_set(err, ERR__INVALID_ARRAY, "only a batch job of one component can be an array");
        if (i > 0 && spec->dependency && g_strcmp0(spec->dependency, submission->components[0]->dependency) != 0)
            return error_set(err, ERR__INVALID_DEPENDENCY,
                             "the components start together: only the first may have one");
    }
    return true;
}

static bool check_privileges(const struct core *core, const Caller *caller, const JobSpec *spec, GError **err)
{
    const char *reserved = spec_find_privilege(spec);
    return !reserved || policy_is_operator(core, caller) ||
           error_set(err, ERR__DENIED, "only an operator may give a job %s", reserved);
}

static bool admit_here(struct draft *draft, const Caller *caller, const Submission *submission, uint32_t count,
                       GError **err)
{
    struct job *job = draft->job;
    if (draft->refusal)
        return error_set(err, error_code(draft->refusal), "%s", draft->refusal->message);
    if (!members_check_accepts(draft->core, submission->components[0], err))
        return false;
    for (size_t i = 0; i < job->component_count; i++)
        if (!(job->components[i].spec = admit_spec(draft->core, caller, submission->components[i], err)))
            return job->component_count > 1 && error_prefix(err, "component %zu", i);
    return admit_job(draft->core, job, count, err);
}

/* A job that only other members can run is kept as it was asked for, with a partition to show. */
static void keep_for_others(struct draft *draft, const Submission *submission)
{
    for (size_t i = 0; i < submission->n_components; i++) {
        JobSpec shown = *submission->components[i];
        shown.partition = shown.partition ? shown.partition : submission->viable_elsewhere;
        spec_release(draft->core, draft->job->components[i].spec);
        draft->job->components[i].spec = spec_keep(draft->core, &shown);
    }
}

static bool add_specs(struct draft *draft, const Caller *caller, const Submission *submission, uint32_t count,
                      GError **err)
{
    struct core *core = draft->core;
    for (size_t i = 0; i < submission->n_components; i++) {
        const JobSpec *asked = submission->components[i];
        if (asked->hold || (asked->has_priority && asked->priority == 0))
            draft->job->status.hold = JOB_STATUS__HOLD__BY_USER;
    }
    bool federated = core->member_number != 0 && !submission->components[0]->burst_buffer;
    bool may_go_elsewhere = federated && submission->viable_elsewhere;
    bool runs_here = admit_here(draft, caller, submission, count, may_go_elsewhere ? NULL : err);
    if (!runs_here && !may_go_elsewhere)
        return false;
    if (!runs_here)
        keep_for_others(draft, submission);
    if (federated)
        siblings_begin(core, draft->job, draft->asked->components, runs_here);
    return true;
}

static bool check_asked(struct draft *draft, const struct request *request, GError **err)
{
    const Submission *asked = draft->asked = request->body;
    if (!request->caller->user)
        return error_set(err, ERR__DENIED, "uid %u has no name at this site", request->caller->uid);
    if (!check_form(asked, err) ||
        (asked->has_payload && !(draft->payload = payload_check(request->pool, asked->payload, err))))
        return false;
    for (size_t i = 0; i < asked->n_components; i++)
        if (!check_privileges(draft->core, request->caller, asked->components[i], err) ||
            !admit_form(asked->components[i], err) || !members_check_features(draft->core, asked->components[i], err))
            return false;
    return true;
}

static bool ask_parts(const struct core *core, const struct request *request, const Submission *submission,
                      uint32_t count, GError **err)
{
    EACH_PART (part, core, admit)
        if (!part->admit(core, request, submission, count, err))
            return false;
    return true;
}

static bool check_scheduler_bounds(const struct draft *draft, uint32_t count, GError **err)
{
    const struct scheduler_conf *bounds = &draft->core->conf->scheduler;
    if (bounds->max_array_tasks && count > bounds->max_array_tasks)
        return error_set(err, ERR__TOO_LARGE, "an array may have at most %u tasks (max_array_tasks)",
                         bounds->max_array_tasks);
    if (bounds->max_script_bytes && draft->payload && draft->payload->script.len > bounds->max_script_bytes)
        return error_set(err, ERR__TOO_LARGE, "a script may take at most %u bytes (max_script_size)",
                         bounds->max_script_bytes);
    return true;
}

/* Leaves the request held, and the draft unfinished, while it waits for job ids, for job_submit.lua, or to hear of a
 * job on another cluster. */
static bool prepare(struct draft *draft, struct request *request, GError **err)
{
    struct core *core = draft->core;
    if (!check_asked(draft, request, err) || !recovery_await_ids(core, request, err))
        return false;
    if (request->held_on || job_submit_ask_of_submission(core, request, draft->payload))
        return true;
    const Submission *submission = job_submit_submission(core, request, &draft->refusal);
    if (draft->refusal && !submission->viable_elsewhere)
        return error_set(err, error_code(draft->refusal), "%s", draft->refusal->message);
    if (!check_form(submission, err))
        return false;
    const JobSpec *first = submission->components[0];
    if (first->array && !(draft->array = array_parse(first->array, core->conf->max_array_size, err)))
        return false;

    struct job *job = draft->job = job_new_for(core, request->caller, submission->n_components);
    if (submission->attended)
        PB_SET(&job->status, attended, true);
    uint32_t count = draft->array ? draft->array->waiting_count : 1;
    return check_scheduler_bounds(draft, count, err) && jobs_have_room(core, count, job->component_count, err) &&
           ask_parts(core, request, submission, count, err) &&
           add_specs(draft, request->caller, submission, count, err) && admit_total_size(job, err) &&
           dependency_resolve(core, request, first->dependency, job, &job->dependency, err);
}

static struct job *accept_draft(struct draft *draft)
{
    struct core *core = draft->core;
    struct job *job = g_steal_pointer(&draft->job);
    if (draft->payload)
        job->payload = payload_store(core, draft->payload);
    jobs_add(core, job);
    core->jobs->counts.submitted += draft->array ? draft->array->waiting_count : 1;
    singleton_take_ticket(core, job);
    /* The tasks of a singleton array are namesakes too. */
    if (draft->array && dependency_is_singleton(job->dependency))
        draft->array->throttle = 1;
    if (draft->array)
        array_add(core, g_steal_pointer(&draft->array), job);
    if (job->array && (dependency_is_per_task(job->dependency) || job_spec(job)->burst_buffer))
        array_split_all(core, job->array);
    else
        job_changed(core, job);
    return job;
}

bool handle_job_submit(struct core *core, struct request *request, GError **err)
{
    g_auto(job_draft) draft = {core};
    if (!prepare(&draft, request, err) || request->held_on)
        return request->held_on != NULL;
    struct job *job = accept_draft(&draft);

    /* The answer tells srun and salloc whether they must wait. */
    const Submission *submission = request->body;
    if (!job_is_batch(job) || submission->immediate)
        sched_run(core);
    if (submission->immediate && job_is_pending(job)) {
        error_set(err, ERR__NODES_BUSY, "the job cannot start at once: %s", sched_reason(core, job));
        run_end(core, job, JOB_STATE__CANCELLED);
        return false;
    }
    Submitted *reply = PB_NEW(request->pool, submitted);
    reply->id = job_id(job);
    PB_SET(reply, started, job_is_active(job) && (submission->immediate || !job_awaits_prolog(job)));
    request->reply = reply;
    return true;
}

bool handle_job_test(struct core *core, struct request *request, GError **err)
{
    if (((const Submission *)request->body)->viable_elsewhere)
        return error_set(err, ERR__BAD_INPUT, "a forecast is for this cluster alone");
    g_auto(job_draft) draft = {core};
    if (!prepare(&draft, request, err) || request->held_on)
        return request->held_on != NULL;
    if (backfill_await(core, request, true))
        return true;
    Forecast *forecast = pb_copy(request->pool, forecast_start(core, draft.job, request->pool));
    forecast->id = jobs_next_id(core);
    uint32_t count = draft.array ? bitmap_count(draft.array->tasks) : 1;
    for (size_t i = 0; i < draft.job->component_count; i++) {
        Quote *quote = allocation_quote(core, draft.job, i, forecast->partition, count, request->pool);
        if (quote)
            PB_ADD(request->pool, forecast, quotes, quote);
    }
    request->reply = forecast;
    return true;
}
