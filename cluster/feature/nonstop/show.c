/* snonstop list and env: a job's troubled nodes, and what it holds now. */
#include "cluster/feature/nonstop/earned_time.h"
#include "cluster/feature/nonstop/handlers.h"
#include "cluster/feature/nonstop/replace.h"
#include "cluster/job/view.h"
#include "cluster/node/machine.h"
#include "cluster/request/step/step_job.h"
#include "cluster/request/targets.h"
#include "cluster/run/loss.h"

static TroubledNode *add_node(NonstopView *view, const NodeShare *share, const char *state, const char *reason,
                              arena *pool)
{
    TroubledNode *node = PB_NEW(pool, troubled_node);
    node->name = share->node;
    node->state = state;
    PB_SET(node, cpus, share->cpus);
    node->reason = reason;
    PB_ADD(pool, view, nodes, node);
    return node;
}

static void add_failing(NonstopView *view, const struct core *core, const struct job *job, size_t component,
                        arena *pool)
{
    const Placement *placement = job->components[component].placement;
    for (size_t i = 0; i < placement->n_shares; i++) {
        const struct node *node = machine_node(core->machine, placement->shares[i]->node);
        if (node && node->record.drain && !loss_find(job, node->conf->name))
            add_node(view, placement->shares[i], "failing", node->record.reason, pool);
    }
}

static bool must_wait(const struct job *job, const NonstopQuery *query)
{
    for (size_t i = 0; i < job->component_count; i++)
        if (job->components[i].placement->n_leaving > 0 && (query->until_resized || query->until_replaced))
            return true;
    return query->until_replaced && replace_is_awaited(job);
}

bool handle_nonstop_show(struct core *core, struct request *request, GError **err)
{
    const NonstopQuery *query = request->body;
    struct step_job target;
    if (!step_job_find(&target, core, request->caller, query->job, err) ||
        !targets_check_rights(core, request->caller, target.job, err))
        return false;
    const struct job *job = target.job;
    if (job->status.state != JOB_STATE__SUSPENDED && !step_job_check_running(&target, err))
        return false;
    if (must_wait(job, query) && !request->expired)
        return request_hold(core, request, job, REQUEST_HOLD_MS);

    NonstopView *view = PB_NEW(request->pool, nonstop_view);
    view->ask_again = must_wait(job, query);
    view->earned_minutes = loss_earned_minutes(core, job);
    EACH_LOSS (loss, job)
        add_node(view, loss->share, loss_state_name(loss), loss->reason, request->pool)->replacement =
            loss->replacement;
    for (size_t i = 0; i < job->component_count; i++) {
        PB_ADD(request->pool, view, components, job_view(core, job, i, VIEW_ALL, request->pool));
        add_failing(view, core, job, i, request->pool);
    }
    request->reply = view;
    return true;
}
