/* STEP_WAIT and STEP_CALL: commands that follow a step that is already running. */
#include "cluster/base/part.h"
#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/policy/policy.h"
#include "cluster/request/step/handlers.h"
#include "cluster/request/step/step_job.h"
#include "cluster/run/step.h"
#include "common/job/outline.h"
#include "common/job/ref.h"
#include "proto/stream.pb-c.h"

bool handle_step_wait(struct core *core, struct request *request, GError **err)
{
    const JobRef *ref = request->body;
    const struct job *own = jobs_find(core, ref->id);
    if (own && policy_may_see(core, request->caller, own) && !job_check_is_here(own, err))
        return false;
    struct step_job target;
    bool is_visible = step_job_find(&target, core, request->caller, ref, NULL);
    const struct step *step = is_visible ? step_find(target.job, ref->step) : NULL;
    if (step && !request->expired)
        return request_hold(core, request, target.job, REQUEST_HOLD_MS);

    StepPage *page = PB_NEW(request->pool, step_page);
    if (step) {
        StepView *view = PB_NEW(request->pool, step_view);
        view->job = ref->id;
        view->id = ref->step;
        PB_ADD(request->pool, page, steps, view);
    }
    request->reply = page;
    return true;
}

/* Whoever oversees a job may measure it, but not read or write through it. */
static bool check_caller(const struct core *core, const struct step_job *target, const struct request *request,
                         const StreamSetup *setup, GError **err)
{
    if (setup->purpose == STREAM_SETUP__PURPOSE__LAUNCH)
        return error_set(err, ERR__BAD_INPUT, "a step that is running cannot be launched again");
    if (setup->purpose == STREAM_SETUP__PURPOSE__MEASURE && policy_oversees(core, request->caller, target->job))
        return true;
    return step_job_check_entry(target, core, request->caller, err);
}

/* The job's nodes, as if they ran a step. A node that is in several components is listed once. */
static StepPage *describe_job_nodes(const struct step_job *target, const JobRef *ref, arena *pool)
{
    const struct job *job = target->job;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    StepPage *page = PB_NEW(pool, step_page);
    for (size_t index = 0; index < job->component_count; index++) {
        if ((ref->has_component || target->component > 0) && index != target->component)
            continue;
        StepView *view = PB_NEW(pool, step_view);
        view->job = job->components[index].id;
        view->id = SPECIAL_STEP__EXTERN;
        PB_SET(view, component, (uint32_t)index);
        const Placement *placement = job->components[index].placement;
        for (size_t i = 0; i < placement->n_shares; i++)
            if (g_hash_table_add(seen, (void *)placement->shares[i]->node))
                PB_ADD(pool, view, shares, placement->shares[i]);
        PB_ADD(pool, page, steps, view);
    }
    return page;
}

/* Without the nodes on which it is over, which would never call. */
static StepPage *describe_running_nodes(const struct step *step, arena *pool)
{
    StepPage *page = PB_NEW(pool, step_page);
    for (size_t i = 0; i < step->record->n_views; i++) {
        StepView *view = arena_copy(pool, step->record->views[i], sizeof *view);
        view->n_shares = 0;
        view->shares = NULL;
        PB_ADD(pool, page, steps, view);
    }
    for (size_t i = 0; i < step->node_count; i++)
        if (!node_step_is_done(&step->node_steps[i]))
            PB_ADD(pool, page->steps[step->node_steps[i].view], shares, (NodeShare *)step->node_steps[i].share);
    return page;
}

static void ask_node(struct core *core, const struct job *job, const StepView *view, const char *name,
                     const outliner *source)
{
    const struct node *node = machine_node(core->machine, name);
    if (!node || !node->noded)
        return;
    StepKey key = {PROTOBUF_C_MESSAGE_INIT(&step_key__descriptor),
                   job->status.serial,
                   job->status.run,
                   view->id,
                   view->component,
                   name};
    Launch order = outliner_launch(source, name);
    order.key = &key;
    order.spool = node->record.spool;
    PB_SET(&order, after_extern, step_find(job, SPECIAL_STEP__EXTERN) != NULL);
    batch_send(core->batch, node->noded->address, VERB__STEP_CALL_BACK, &order);
}

static void ask_nodes(struct core *core, const struct job *job, const StepPage *page, const struct request *request)
{
    Launch order = LAUNCH__INIT;
    order.epoch = core->record.epoch;
    for (size_t i = 0; i < job->component_count; i++)
        PB_ADD(request->pool, &order, components, job_view(core, job, i, VIEW_ALL | VIEW_LOGIN, request->pool));
    order.n_steps = page->n_steps;
    order.steps = page->steps;
    PB_SET(&order, stream, ((const StepCall *)request->body)->stream);
    g_autoptr(outliner) source = outliner_new(&order, request->pool);
    for (size_t i = 0; i < page->n_steps; i++)
        for (size_t j = 0; j < page->steps[i]->n_shares; j++)
            ask_node(core, job, page->steps[i], page->steps[i]->shares[j]->node, source);
}

bool handle_step_call(struct core *core, struct request *request, GError **err)
{
    const StepCall *call = request->body;
    const StreamSetup *setup = pb_unpack(request->pool, &stream_setup__descriptor, call->stream, err);
    struct step_job target;
    if (!setup || !step_job_find(&target, core, request->caller, call->step, err) ||
        !check_caller(core, &target, request, setup, err))
        return false;

    const struct step *step = call->step->has_step ? step_find(target.job, call->step->step) : NULL;
    if (!step && !step_job_check_running(&target, err))
        return false;
    if (!step && (call->step->has_step || setup->purpose != STREAM_SETUP__PURPOSE__TRANSFER))
        return error_set(err, ERR__INVALID_JOB, "step %s is not running", job_ref_format(call->step, request->pool));

    const StepPage *page =
        step ? describe_running_nodes(step, request->pool) : describe_job_nodes(&target, call->step, request->pool);
    ask_nodes(core, target.job, page, request);
    request->reply = page;
    return true;
}

static const struct verb_row verbs[] = {
    {VERB__STEP_CREATE, handle_step_create},
    {VERB__STEP_WAIT, handle_step_wait},
    {VERB__STEP_CALL, handle_step_call},
    {0},
};

const struct part step_part = {
    .verbs = verbs,
};
