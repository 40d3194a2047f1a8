/* STEP_CREATE: starts a step at once, holds the request while other steps are in its way, or refuses it. */
#include "cluster/request/step/handlers.h"
#include "cluster/request/step/layout.h"
#include "cluster/request/step/step_job.h"
#include "cluster/run/step.h"
#include "cluster/select/features.h"
#include "common/base/limits.h"
#include "common/conf/conf.h"
#include "proto/stream.pb-c.h"

enum {
    MAX_STEP_NAME_BYTES = 1024
};

struct plan {
    struct step_job target;
    StepView *views[MAX_JOB_COMPONENTS];
    size_t view_count;
    uint32_t task_count;
    bool busy;
    arena *pool;
};

static bool check_component(const struct plan *plan, size_t component, GError **err)
{
    const struct job *job = plan->target.job;
    if (component >= job->component_count)
        return error_set(err, ERR__BAD_INPUT, "job %u has no component %zu", job_id(job), component);
    if (job->components[component].placement->final_view)
        return error_set(err, ERR__JOB_FINISHED, "component %zu of job %u has ended", component, job_id(job));
    for (size_t i = 0; i < plan->view_count; i++)
        if (plan->views[i]->component == component)
            return error_set(err, ERR__BAD_INPUT, "a step cannot run twice in component %zu", component);
    return true;
}

static StepView *new_view(const struct plan *plan, StepSpec *spec, size_t component)
{
    StepView *view = PB_NEW(plan->pool, step_view);
    PB_SET(view, component, (uint32_t)component);
    view->name = spec->name;
    view->spec = spec;
    return view;
}

/* A constraint comes down to excluding the nodes that do not meet it. */
static bool apply_features(StepSpec *spec, const struct machine *machine, const Placement *placement, arena *pool,
                           GError **err)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func((GDestroyNotify)bitmap_free);
    g_autoptr(GArray) quotas = g_array_new(false, false, sizeof(struct quota));
    bool parsed = features_apply(machine, spec->features, &(struct shape){.choices = choices, .quotas = quotas}, err);
    for (size_t i = 0; i < quotas->len; i++)
        bitmap_free(g_array_index(quotas, struct quota, i).nodes);
    if (parsed && quotas->len > 0)
        return error_set(err, ERR__INVALID_FEATURE, "a step's constraint cannot have counts: \"%s\"", spec->features);

    g_autoptr(bitmap) unsuitable = parsed ? machine_parse_nodes(machine, placement->nodes, err) : NULL;
    if (!unsuitable)
        return false;
    EACH_ITEM (const bitmap, choice, choices)
        bitmap_andnot(unsuitable, choice);
    spec->excluded_nodes = arena_printf(pool, "%s %s", spec->excluded_nodes ? spec->excluded_nodes : "",
                                        machine_fold_nodes(machine, unsuitable, pool));
    return true;
}

static bool check_tasks_per_node(const struct conf *conf, const StepView *view, GError **err)
{
    for (size_t i = 0; i < view->n_shares; i++)
        if (view->shares[i]->tasks > conf->max_tasks_per_node)
            return error_set(err, ERR__TOO_LARGE, "the step would have %u tasks on %s, and MaxTasksPerNode is %u",
                             view->shares[i]->tasks, view->shares[i]->node, conf->max_tasks_per_node);
    return true;
}

/* What does not fit beside the running steps must at least fit the job on its own, or it would wait for ever. */
static bool plan_component(struct plan *plan, const struct core *core, const StepSpec *asked, GError **err)
{
    StepSpec *spec = arena_copy(plan->pool, asked, sizeof *asked);
    size_t index = PB_GET(spec, component, plan->target.component);
    if (!check_component(plan, index, err))
        return false;
    if (spec->name && strlen(spec->name) > MAX_STEP_NAME_BYTES)
        return error_set(err, ERR__TOO_LARGE, "a step's name cannot be longer than %d bytes", MAX_STEP_NAME_BYTES);
    if (step_spec__get_packed_size(spec) > MAX_SPEC_BYTES)
        return error_set(err, ERR__TOO_LARGE, "a step's options may take at most %d bytes", MAX_SPEC_BYTES);
    const struct component *component = &plan->target.job->components[index];
    struct demand demand;
    if (spec->features && !apply_features(spec, core->machine, component->placement, plan->pool, err))
        return false;
    if (!demand_read(&demand, core->conf, spec, component->spec->message, component->placement, plan->pool, err))
        return false;

    struct room *rooms = rooms_new(component->placement, plan->pool);
    if (!spec->overlap)
        rooms_deduct_steps(rooms, plan->target.job, index);
    StepView *view = plan->views[plan->view_count++] = new_view(plan, spec, index);
    if (layout_step(view, &demand, rooms, plan->task_count, plan->pool, NULL)) {
        plan->task_count += view->task_count;
        return check_tasks_per_node(core->conf, view, err);
    }
    plan->busy = true;
    return layout_step(view, &demand, rooms_new(component->placement, plan->pool), 0, plan->pool, err);
}

static bool make_plan(struct plan *plan, const struct core *core, const struct request *request, GError **err)
{
    const StepRequest *wish = request->body;
    if (wish->n_components == 0 || !wish->has_stream)
        return error_set(err, ERR__BAD_INPUT, "the request describes no step");
    if (wish->stream.len > MAX_ENVIRONMENT_BYTES)
        return error_set(err, ERR__TOO_LARGE, "a step's command line may take at most %d bytes", MAX_ENVIRONMENT_BYTES);
    const StreamSetup *setup = pb_unpack_lenient(plan->pool, &stream_setup__descriptor, wish->stream, NULL);
    if (setup && !pb_check_known(setup, err))
        return false;
    if (!step_job_find(&plan->target, core, request->caller, wish->job, err) ||
        !step_job_check_entry(&plan->target, core, request->caller, err))
        return false;

    const struct job *job = plan->target.job;
    plan->busy = job->status.state == JOB_STATE__SUSPENDED;
    if (!plan->busy && !step_job_check_running(&plan->target, err))
        return false;
    if (job->run->status.next_step >= core->conf->max_step_count)
        return error_set(err, ERR__TOO_LARGE, "Step limit reached for this job: MaxStepCount is %u",
                         core->conf->max_step_count);
    size_t bytes = 0;
    for (size_t i = 0; i < wish->n_components; i++) {
        if (!plan_component(plan, core, wish->components[i], err))
            return false;
        bytes += step_spec__get_packed_size(wish->components[i]);
    }
    return bytes <= MAX_ALL_SPECS_BYTES ||
           error_set(err, ERR__TOO_LARGE, "the options of all a step's components may take at most %d bytes",
                     MAX_ALL_SPECS_BYTES);
}

/* The reply is kept for retries, so it has only what srun needs. */
static StepPage *describe_started(const struct step *step, arena *pool)
{
    StepPage *page = PB_NEW(pool, step_page);
    for (size_t i = 0; i < step->record->n_views; i++) {
        StepView *view = pb_copy(pool, step->record->views[i]);
        view->spec = NULL;
        view->n_allocated = 0;
        for (size_t j = 0; j < view->n_shares; j++)
            view->shares[j]->n_cpu_ids = view->shares[j]->n_gres = 0;
        PB_ADD(pool, page, steps, view);
    }
    return page;
}

bool handle_step_create(struct core *core, struct request *request, GError **err)
{
    const StepRequest *wish = request->body;
    g_autoptr(arena) scratch = arena_new();
    struct plan plan = {.pool = scratch};
    if (!make_plan(&plan, core, request, err))
        return false;

    struct job *job = plan.target.job;
    if (job_awaits_prolog(job) && !request->expired)
        return request_hold(core, request, job, REQUEST_HOLD_MS);
    plan.busy |= job_awaits_prolog(job);
    if (plan.busy && wish->patience > 0 && !request->expired)
        return request_hold(core, request, job, MIN(wish->patience * 1000LL, REQUEST_HOLD_MS));
    if (plan.busy)
        return error_set(err, ERR__NODES_BUSY, "other steps of job %u hold what this one needs", job_id(job));

    const Payload *payload = payload_check(scratch, wish->payload, err);
    if (!payload)
        return false;
    const struct step *step = step_start(core, job, job->run->status.next_step++, plan.views, plan.view_count,
                                         payload_store(core, payload), wish->stream);
    request->reply = describe_started(step, request->pool);
    return true;
}
