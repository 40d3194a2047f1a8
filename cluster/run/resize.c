#include "cluster/run/resize.h"

#include "cluster/job/view.h"
#include "cluster/node/resources.h"
#include "cluster/policy/policy.h"
#include "cluster/run/node_use.h"
#include "cluster/run/segment.h"
#include "cluster/run/step.h"

/* From now on the component shows these, whatever becomes of the job. */
static void begin_final_view(struct job *job, size_t component, const JobView *present, JobState outcome)
{
    JobView *final_view = job->components[component].placement->final_view = PB_NEW(job->run->pool, job_view);
    final_view->id = present->id;
    final_view->nodes = present->nodes;
    TRES_STORE(final_view, allocated, TRES_LIST(present, allocated));
    PB_SET(final_view, node_count, present->node_count);
    PB_SET(final_view, cpu_count, present->cpu_count);
    PB_SET(final_view, task_count, present->task_count);
    PB_SET(final_view, state, outcome);
    final_view->reason = outcome == JOB_STATE__NODE_FAIL ? "NodeDown" : "None";
    final_view->has_exit_code = final_view->has_exit_signal = true;
}

static void finish_final_view(struct core *core, struct job *job, size_t component)
{
    Placement *placement = job->components[component].placement;
    const JobView *present = job_view(core, job, component, VIEW_RESOURCES, core->batch->pool);
    if (!placement->final_view)
        begin_final_view(job, component, present, JOB_STATE__NODE_FAIL);
    PB_SET(placement->final_view, end_time, core->now);
    PB_SET(placement->final_view, elapsed, job->run->status.elapsed);
    PB_SET(placement->final_view, extra_cpu_seconds, placement->extra_cpu_seconds);
    PB_SET(placement->final_view, suspended_seconds, present->suspended_seconds);
    EACH_ITEM (struct step, step, job->run->steps)
        step_conclude_component(core, step, component);
}

static void replace_shares(struct core *core, struct job *job, Placement *placement, NodeShare **shares, size_t count)
{
    arena *pool = job->run->pool;
    int64_t cpus_before = (int64_t)tres_count(TRES_LIST(placement, resources), "cpu");
    placement->shares = shares;
    placement->n_shares = count;
    if (count == 0)
        placement->n_licenses = 0;
    resources_sum_placement(core->conf, placement, pool);
    struct tres_list billed = job_resources(core, placement, pool);
    TRES_STORE(placement, resources, billed);
    int64_t cpus_lost = cpus_before - (int64_t)tres_count(billed, "cpu");
    PB_SET(placement, extra_cpu_seconds, placement->extra_cpu_seconds + cpus_lost * job->run->status.elapsed);
}

/* Gives a component these shares, whose CPUs and devices are chosen, in place of its own. The job's segments close, and
 * the next open with the new resources. No step may be left on a node that goes. A component without shares is over. */
static void resize_component(struct core *core, struct job *job, size_t component, NodeShare **shares, size_t count)
{
    NodeShare **copies = ARENA_NEW(job->run->pool, NodeShare *, count);
    for (size_t i = 0; i < count; i++)
        copies[i] = pb_copy(job->run->pool, shares[i]);
    bool was_charged = job->run->status.segment_start != 0;
    segments_close(core, job, core->now);
    if (count == 0)
        finish_final_view(core, job, component);
    policy_forget(core, job);
    node_use_release(core, job);
    replace_shares(core, job, job->components[component].placement, copies, count);
    node_use_take(core, job);
    segment_reprice(core, job, component);
    if (was_charged)
        segments_open(core, job);
    job_changed(core, job);
}

void resize_add_node(struct core *core, struct job *job, size_t component, NodeShare *share)
{
    Placement grown = *job->components[component].placement;
    node_use_choose_ids(core, job->components[component].spec->message, &(Placement){.n_shares = 1, .shares = &share},
                        core->batch->pool);
    PB_APPEND(core->batch->pool, &grown, shares, share);
    resize_component(core, job, component, grown.shares, grown.n_shares);
    struct step *holder = step_find(job, SPECIAL_STEP__EXTERN);
    if (holder)
        step_extend(core, holder, component, share);
}

static bool awaits_dismissed_node_step(const struct job *job)
{
    EACH_ITEM (const struct step, step, job->run->steps)
        for (const struct node_step *node_step = step->node_steps; node_step < step->node_steps + step->node_count;
             node_step++)
            if (!node_step_is_done(node_step) && node_step_is_dismissed(node_step))
                return true;
    return false;
}

/* Says whether there were any. */
static bool dismiss_node_steps(struct core *core, const struct job *job, GHashTable *nodes, bool of_extern_step)
{
    bool any = false;
    EACH_ITEM (const struct step, step, job->run->steps) {
        if ((step_id(step) == SPECIAL_STEP__EXTERN) != of_extern_step)
            continue;
        for (struct node_step *node_step = step->node_steps; node_step < step->node_steps + step->node_count;
             node_step++) {
            if (node_step_is_done(node_step) || !g_hash_table_contains(nodes, node_step->share->node))
                continue;
            node_step_dismiss(core, node_step);
            any = true;
        }
    }
    return any;
}

static void let_nodes_go(struct core *core, struct job *job, size_t component)
{
    Placement *placement = job->components[component].placement;
    g_autoptr(GHashTable) leaving = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < placement->n_leaving; i++)
        g_hash_table_add(leaving, (void *)placement->leaving[i]);
    if (dismiss_node_steps(core, job, leaving, false) || dismiss_node_steps(core, job, leaving, true)) {
        job_changed(core, job);
        return;
    }
    g_autoptr(GPtrArray) staying = g_ptr_array_new();
    for (size_t i = 0; i < placement->n_shares; i++)
        if (!g_hash_table_contains(leaving, placement->shares[i]->node))
            g_ptr_array_add(staying, placement->shares[i]);
    placement->n_leaving = 0;
    resize_component(core, job, component, (NodeShare **)staying->pdata, staying->len);
}

void resize_proceed(struct core *core, struct job *job)
{
    if (job_is_ending(job) || awaits_dismissed_node_step(job))
        return;
    for (size_t i = 0; i < job->component_count; i++)
        if (job->components[i].placement->n_leaving > 0)
            let_nodes_go(core, job, i);
}

/* The shares from first up to end join those that are leaving already. */
static void mark_leaving(struct core *core, struct job *job, size_t component, size_t first, size_t end)
{
    Placement *placement = job->components[component].placement;
    const char **names = ARENA_NEW(job->run->pool, const char *, placement->n_leaving + end - first);
    for (size_t i = 0; i < placement->n_leaving; i++)
        names[i] = placement->leaving[i];
    for (size_t i = first; i < end; i++)
        names[placement->n_leaving++] = placement->shares[i]->node;
    placement->leaving = names;
    let_nodes_go(core, job, component);
}

void resize_cancel_component(struct core *core, struct job *job, size_t component, uint32_t uid)
{
    Placement *placement = job->components[component].placement;
    if (job_is_ending(job) || placement->final_view)
        return;
    begin_final_view(job, component, job_view(core, job, component, VIEW_RESOURCES, core->batch->pool),
                     JOB_STATE__CANCELLED);
    PB_SET(placement->final_view, cancelled_by, uid);
    mark_leaving(core, job, component, 0, placement->n_shares);
}

void resize_drop_node(struct core *core, struct job *job, const char *node)
{
    for (size_t i = 0; i < job->component_count && !job_is_ending(job); i++) {
        const Placement *placement = job->components[i].placement;
        for (size_t j = 0; j < placement->n_shares; j++)
            if (g_str_equal(placement->shares[j]->node, node))
                mark_leaving(core, job, i, j, j + 1);
    }
}
