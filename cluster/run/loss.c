#include "cluster/run/loss.h"

#include "cluster/node/machine.h"
#include "cluster/run/resize.h"
#include "cluster/run/step.h"

Loss *loss_find(const struct job *job, const char *node)
{
    EACH_LOSS (loss, job)
        if (g_str_equal(loss->share->node, node))
            return loss;
    return NULL;
}

const NodeShare *loss_find_share(const struct job *job, const char *node, uint32_t *component)
{
    for (uint32_t i = 0; i < job->component_count; i++) {
        const Placement *placement = job->components[i].placement;
        for (size_t j = 0; !placement->final_view && j < placement->n_shares; j++) {
            if (!g_str_equal(placement->shares[j]->node, node))
                continue;
            if (component)
                *component = i;
            return placement->shares[j];
        }
    }
    return NULL;
}

const char *loss_state_name(const Loss *loss)
{
    static const char *const names[] = {
        [LOSS__STAGE__OPEN] = "failed",
        [LOSS__STAGE__WANTED] = "waiting",
        [LOSS__STAGE__REPLACED] = "replaced",
        [LOSS__STAGE__DROPPED] = "dropped",
    };
    return names[loss->stage];
}

void loss_set_stage(struct core *core, struct job *job, Loss *loss, Loss__Stage stage)
{
    loss->stage = stage;
    job_touched(core, job);
    if (core->conf->nonstop.debug)
        g_ptr_array_add(core->batch->notes, arena_printf(core->batch->pool, "nonstop: node %s of job %u: %s",
                                                         loss->share->node, job_id(job), loss_state_name(loss)));
}

/* Their other tasks would wait for ever for those on a node that has gone silent. */
static void end_steps_on(struct core *core, const struct job *job, const char *node)
{
    EACH_ITEM (struct step, step, job->run->steps)
        for (const struct node_step *node_step = step->node_steps; node_step < step->node_steps + step->node_count;
             node_step++)
            if (step_id(step) < SPECIAL_STEP__BATCH && !step->record->views[0]->spec->no_kill &&
                !node_step_is_done(node_step) && g_str_equal(node_step->share->node, node))
                step_end(core, step, JOB_STATE__NODE_FAIL);
}

Loss *loss_suffer(struct core *core, struct job *job, const char *node)
{
    uint32_t component = 0;
    Loss *loss = loss_find(job, node);
    const NodeShare *share = loss ? NULL : loss_find_share(job, node, &component);
    if (!share || job_is_ending(job))
        return loss;

    struct run *run = job->run;
    const struct node *known = machine_node(core->machine, node);
    loss = PB_NEW(run->pool, loss);
    loss->component = component;
    loss->share = pb_copy(run->pool, share);
    loss->reason = known ? arena_strdup(run->pool, known->record.reason) : NULL;
    PB_APPEND(run->pool, &run->status, losses, loss);
    loss_set_stage(core, job, loss, LOSS__STAGE__OPEN);
    end_steps_on(core, job, node);
    resize_drop_node(core, job, node);
    return loss;
}
