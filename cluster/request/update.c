/* scontrol update job. */
#include "cluster/admit/admit.h"
#include "cluster/admit/job_submit.h"
#include "cluster/depend/dependency.h"
#include "cluster/depend/singleton.h"
#include "cluster/federation/siblings.h"
#include "cluster/job/array.h"
#include "cluster/job/federated.h"
#include "cluster/job/spec.h"
#include "cluster/job/view.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/members.h"
#include "cluster/policy/policy.h"
#include "cluster/request/edit_rights.h"
#include "cluster/request/handlers.h"
#include "cluster/request/targets.h"
#include "common/base/limits.h"
#include "common/job/traits.h"

static bool check_fields(const JobSpec *changes, const struct job *job, GError **err)
{
    const ProtobufCMessageDescriptor *type = &job_spec__descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        if (!pb_is_set(changes, field))
            continue;
        unsigned traits = spec_field_traits(field);
        if (!(traits & (SPEC_EDIT_PENDING | SPEC_EDIT_ANY_TIME)))
            return error_set(err, ERR__UNSUPPORTED, "a job's %s cannot be changed", field->name);
        if (!(traits & SPEC_EDIT_ANY_TIME) && !job_is_pending(job))
            return error_set(err, ERR__JOB_NOT_PENDING, "job %u has started, so its %s cannot be changed", job_id(job),
                             field->name);
    }
    return true;
}

static void clear_empty_strings(JobSpec *spec)
{
    const ProtobufCMessageDescriptor *type = &job_spec__descriptor;
    for (const ProtobufCFieldDescriptor *field = type->fields; field < type->fields + type->n_fields; field++) {
        const char **text = G_STRUCT_MEMBER_P(spec, field->offset);
        if (field->type == PROTOBUF_C_TYPE_STRING && *text && !**text)
            *text = NULL;
    }
}

static bool apply_cpu_count(JobSpec *spec, const JobUpdate *update, GError **err)
{
    uint32_t cpus = update->cpu_count, tasks = MAX(spec->tasks, 1), each = MAX(spec->cpus_per_task, 1);
    if (cpus % each == 0 && (!update->changes->has_tasks || cpus / each == tasks))
        PB_SET(spec, tasks, cpus / each);
    else if (cpus % tasks == 0 && !update->changes->has_cpus_per_task)
        PB_SET(spec, cpus_per_task, cpus / tasks);
    else
        return error_set(err, ERR__BAD_INPUT, "%u CPUs make neither %u equal tasks nor tasks of %u each", cpus, tasks,
                         each);
    return true;
}

/* A priority of 0 holds the job. Only from an operator does it also drop the one that was set outright. */
static JobUpdate effect_on_spec(const struct core *core, const struct request *request, const JobUpdate *update)
{
    JobUpdate effect = *update;
    if (update->changes->has_priority && update->changes->priority == 0 && !policy_is_operator(core, request->caller)) {
        effect.changes = arena_copy(request->pool, update->changes, sizeof *update->changes);
        effect.changes->has_priority = false;
    }
    return effect;
}

static bool apply_changes(JobSpec *spec, const JobUpdate *update, GError **err)
{
    const JobSpec *changes = update->changes;
    if (changes->has_mem_per_node || changes->has_mem_per_cpu || changes->has_mem_per_gpu) {
        spec->has_mem_per_node = spec->has_mem_per_cpu = spec->has_mem_per_gpu = false;
        spec->mem_per_node = spec->mem_per_cpu = spec->mem_per_gpu = 0;
    }
    pb_overlay(spec, changes);
    clear_empty_strings(spec);
    if (spec->time_limit == 0)
        spec->time_limit = UNLIMITED;
    int64_t minutes = (int64_t)spec->time_limit + update->add_minutes;
    if (update->has_add_minutes && (spec->time_limit == UNLIMITED || minutes < 1 || minutes >= UNLIMITED))
        return error_set(err, ERR__INVALID_TIME_LIMIT, "cannot add %d minutes to this time limit", update->add_minutes);
    spec->time_limit = minutes;
    return !update->cpu_count || apply_cpu_count(spec, update, err);
}

static bool was_admitted_here(const struct job *job)
{
    return job_is_pending(job) && (!job->siblings || job->siblings->runs_here);
}

static bool edit(struct core *core, const struct request *request, const struct job *job, const JobUpdate *update,
                 JobSpec *spec, GError **err)
{
    clear_empty_strings(spec);
    JobSpec old = *spec;
    if (old.time_limit == 0)
        old.time_limit = UNLIMITED;
    const JobUpdate effect = effect_on_spec(core, request, update);
    if (!apply_changes(spec, &effect, err))
        return false;
    edit_rights_keep_name(request->caller, job, effect.changes, old.name, spec);
    return edit_rights_check_result(core, request->caller, job, &old, spec, err);
}

/* Other clusters get the update as it was asked for, so that must be allowed too, whatever the script makes of it. */
static struct spec *revise(struct core *core, const struct request *request, const JobUpdate *asked,
                           const struct job *job, size_t component, GError **err)
{
    const JobSpec *old = job->components[component].spec->message;
    JobSpec new = spec_whole(job->components[component].spec), as_asked = new;
    if (!edit(core, request, job, request->body, &new, err) ||
        (job->siblings && !edit(core, request, job, asked, &as_asked, err)))
        return NULL;
    if (was_admitted_here(job))
        return admit_edit(core, request->caller, job, component, &new, err);
    if (!new.partition)
        new.partition = old->partition;
    return admit_form(&new, err) ? spec_keep(core, &new) : NULL;
}

/* Other clusters fill in their own defaults, so they get the change alone, or the time limit that it led to. */
static void revise_offer(struct core *core, const struct request *request, const JobUpdate *update, struct job *job,
                         size_t component)
{
    JobUpdate absolute = effect_on_spec(core, request, update);
    absolute.has_add_minutes = absolute.add_minutes = 0;
    JobSpec asked = spec_whole(job->siblings->asked[component]);
    const char *old_name = asked.name;
    apply_changes(&asked, &absolute, NULL);
    edit_rights_keep_name(request->caller, job, absolute.changes, old_name, &asked);
    if (update->has_add_minutes)
        PB_SET(&asked, time_limit, job->components[component].spec->message->time_limit);
    siblings_revise(core, job, component, &asked);
}

/* A revision that is being put together. Until it is applied, the job is as it was. */
struct revision {
    struct core *core;
    struct spec *specs[MAX_JOB_COMPONENTS];
    struct dependency *dependency;
};

static void revision_clear(struct revision *revision)
{
    for (size_t i = 0; i < MAX_JOB_COMPONENTS; i++)
        spec_release(revision->core, revision->specs[i]);
    dependency_free(revision->dependency);
}

typedef struct revision job_revision;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(job_revision, revision_clear)

static void swap_specs(struct revision *revision, struct job *job)
{
    for (size_t i = 0; i < job->component_count; i++) {
        struct spec *other = revision->specs[i];
        if (other) {
            revision->specs[i] = job->components[i].spec;
            job->components[i].spec = other;
        }
    }
}

static void apply_side_effects(struct revision *revision, const struct request *request, struct job *job)
{
    const JobUpdate *update = request->body;
    if (update->changes->dependency) {
        dependency_free(job->dependency);
        job->dependency = g_steal_pointer(&revision->dependency);
    }
    if ((update->changes->dependency || update->changes->name) && dependency_is_singleton(job->dependency))
        singleton_take_ticket(revision->core, job);
    if (update->changes->has_priority && update->changes->priority == 0)
        control_hold(revision->core, request->caller, job);
    else if (update->changes->has_priority && policy_is_operator(revision->core, request->caller))
        job->status.hold = JOB_STATUS__HOLD__NOT_HELD;
    if (update->has_array_throttle)
        array_set_throttle(revision->core, job->array, update->array_throttle);
}

static bool check_target(const struct core *core, const struct request *request, const struct target *target,
                         GError **err)
{
    const JobUpdate *update = request->body;
    const struct job *job = target->job;
    if (job_is_ending(job))
        return error_set(err, ERR__JOB_FINISHED, "job %u has ended", job_id(job));
    if (!members_check_features(core, update->changes, err))
        return false;
    if (update->has_cpu_count && !job_is_pending(job))
        return error_set(err, ERR__JOB_NOT_PENDING, "job %u has started, so its CPUs cannot be changed", job_id(job));
    if (update->has_array_throttle && !job->array)
        return error_set(err, ERR__INVALID_ARRAY, "job %u is not an array", job_id(job));
    if (update->changes->dependency && !target->whole)
        return error_set(err, ERR__INVALID_DEPENDENCY, "the components start together: name the whole job");
    /* Scripts hurry a requeued job with StartTime=now, by when it has usually started. */
    JobSpec changes = *update->changes;
    changes.has_begin_time &= job_is_pending(job) || changes.begin_time > core->now;
    if (!check_fields(&changes, job, err))
        return false;
    /* job_submit.lua may set these to what they are already, which revise tells from a change. */
    spec_clear_fields(&changes, SPEC_EDIT_BY_OWNER);
    return edit_rights_check_fields(core, request->caller, job, &changes, err);
}

/* More time may have to wait for a slice. A request that is held runs afresh, so it must not have changed a job yet. */
static bool is_admissible(struct core *core, struct request *request, const struct job *job, uint32_t old_limit,
                          GError **err)
{
    if (was_admitted_here(job))
        return admit_job(core, job, 0, err);
    g_autoptr(GError) refusal = NULL;
    if (!job->run || job_time_limit(job) <= old_limit || allocation_affords_limit(core, job, &refusal))
        return true;
    if (error_code(refusal) == ERR__UNREACHABLE && !request->expired &&
        ((const JobFailures *)request->reply)->done == 0)
        request_hold(core, request, core->allocations, SLICE_WAIT_MS);
    else
        g_propagate_error(err, g_steal_pointer(&refusal));
    return false;
}

/* asked is the update before job_submit.lua saw it. */
static bool update_target(struct core *core, struct request *request, const struct target *target,
                          const JobUpdate *asked, GError **err)
{
    const JobUpdate *update = request->body;
    struct job *job = target->job;
    /* The throttle is the origin's to keep, wherever a task is running. */
    if (job_is_away(job) && job->array && update->has_array_throttle) {
        array_set_throttle(core, job->array, update->array_throttle);
        job_changed(core, job);
        return true;
    }
    g_auto(job_revision) revision = {core};
    if (!job_check_is_here(job, err) || !edit_rights_check_fields(core, request->caller, job, asked->changes, err) ||
        !check_target(core, request, target, err) ||
        !dependency_resolve(core, request, update->changes->dependency, job, &revision.dependency, err))
        return false;
    if (request->held_on)
        return true;
    for (size_t i = 0; i < job->component_count; i++)
        if ((target->whole || i == target->component) &&
            !(revision.specs[i] = revise(core, request, asked, job, i, err)))
            return false;

    uint32_t old_limit = job_time_limit(job);
    swap_specs(&revision, job);
    if (!admit_total_size(job, err) || !is_admissible(core, request, job, old_limit, err)) {
        swap_specs(&revision, job);
        return request->held_on != NULL;
    }
    for (size_t i = 0; i < job->component_count; i++)
        if (job->siblings && revision.specs[i])
            revise_offer(core, request, asked, job, i);
    apply_side_effects(&revision, request, job);
    edit_rights_note(core, request->caller, job, update->changes, old_limit);
    if (array_is_remainder(job) && dependency_is_per_task(job->dependency))
        array_split_all(core, job->array);
    else
        job_changed(core, job);
    return true;
}

static bool needs_job_submit(const struct core *core, const struct job *job)
{
    return core_runs_job_submit(core) && !job_is_away(job) && !job_is_ending(job);
}

/* The script is shown the time limit and the tasks that TimeLimit+= and NumCPUs come to. The request is a
 * rehearsal, with the question in place of its answer. */
static bool add_case(struct core *core, struct request *request, const struct target *target,
                     GError **err G_GNUC_UNUSED)
{
    const JobUpdate *update = request->body;
    if (!needs_job_submit(core, target->job))
        return true;
    JobView *view = job_view(core, target->job, target->whole ? 0 : target->component, VIEW_LOGIN, request->pool);
    JobSpec *changes = arena_copy(request->pool, update->changes, sizeof *changes), after = *view->spec;
    bool is_sound = apply_changes(&after, update, NULL);
    if (is_sound && update->has_add_minutes)
        PB_SET(changes, time_limit, after.time_limit);
    if (is_sound && update->cpu_count) {
        PB_SET(changes, tasks, MAX(after.tasks, 1));
        PB_SET(changes, cpus_per_task, MAX(after.cpus_per_task, 1));
    }
    JobSubmitCase *job_case =
        job_submit_add_case(core, request, (JobSubmitQuestion *)request->answer, view->id, changes);
    job_case->job = pb_copy(request->pool, view);
    job_case->host = target->job->owner->host ? target->job->owner->host : "";
    return true;
}

static bool update_after_job_submit(struct core *core, struct request *request, const struct target *target,
                                    GError **err)
{
    const JobUpdate *asked = request->body;
    if (!needs_job_submit(core, target->job))
        return update_target(core, request, target, asked, err);
    JobUpdate after_script = *asked;
    uint32_t id = target->job->components[target->whole ? 0 : target->component].id;
    if (!(after_script.changes = job_submit_apply(core, request, id, asked->changes, err)))
        return false;
    if (after_script.changes->has_time_limit)
        after_script.has_add_minutes = after_script.add_minutes = 0;
    if (after_script.changes->has_tasks && after_script.changes->has_cpus_per_task)
        after_script.has_cpu_count = after_script.cpu_count = 0;
    request->body = &after_script;
    bool done = update_target(core, request, target, asked, err);
    request->body = asked;
    return done;
}

bool handle_job_update(struct core *core, struct request *request, GError **err)
{
    const JobUpdate *update = request->body;
    JobSubmitQuestion *question = job_submit_begin(core, request);
    struct request rehearsal = *request;
    rehearsal.answer = question;
    if (question && !targets_act(core, &rehearsal, update->filter, add_case, err))
        return false;
    return job_submit_ask(core, request, question) ||
           targets_act(core, request, update->filter, update_after_job_submit, err);
}
