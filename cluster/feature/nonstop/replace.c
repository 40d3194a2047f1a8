#include "cluster/feature/nonstop/replace.h"

#include "cluster/base/part.h"
#include "cluster/feature/nonstop/earned_time.h"
#include "cluster/feature/nonstop/handlers.h"
#include "cluster/feature/nonstop/spares.h"
#include "cluster/job/table.h"
#include "cluster/job/view.h"
#include "cluster/node/resources.h"
#include "cluster/policy/allocation/allocation.h"
#include "cluster/policy/reservation/calendar.h"
#include "cluster/run/loss.h"
#include "cluster/run/resize.h"
#include "cluster/sched/queued_job.h"
#include "cluster/select/gres.h"

bool replace_is_awaited(const struct job *job)
{
    if (job->run && !job_is_ending(job))
        EACH_LOSS (loss, job)
            if (loss->stage == LOSS__STAGE__WANTED && !job->components[loss->component].placement->final_view)
                return true;
    return false;
}

void replace_enqueue(struct core *core, const struct job *job)
{
    if (replace_is_awaited(job) && !g_queue_find(&core->replacing, GUINT_TO_POINTER(job_id(job))))
        g_queue_push_tail(&core->replacing, GUINT_TO_POINTER(job_id(job)));
}

/* After a restart: puts in line the jobs that were waiting. */
static void replace_start(struct core *core)
{
    for (GTreeNode *at = g_tree_node_first(core->jobs->by_serial); at; at = g_tree_node_next(at))
        replace_enqueue(core, g_tree_node_value(at));
}

static void leave_out(bitmap *nodes, const struct machine *machine, const char *name)
{
    const struct node *node = machine_node(machine, name);
    if (node)
        bitmap_clear(nodes, node->index);
}

/* A replacement meets the job's constraints in the way that the lost node did. */
static void keep_alike(bitmap *nodes, const struct shape *shape, const struct node *lost)
{
    bitmap_and(nodes, shape->suitable);
    if (!lost)
        return;
    for (size_t i = 0; i < shape->quotas->len; i++)
        if (bitmap_test(g_array_index(shape->quotas, struct quota, i).nodes, lost->index))
            bitmap_and(nodes, g_array_index(shape->quotas, struct quota, i).nodes);
    EACH_ITEM (const bitmap, choice, shape->choices) {
        if (bitmap_test(choice, lost->index)) {
            bitmap_and(nodes, choice);
            return;
        }
    }
}

static bitmap *find_candidates(const struct core *core, const struct job *job, const Loss *loss,
                               const struct search *search)
{
    const struct machine *machine = core->machine;
    bitmap *nodes = bitmap_copy(machine->usable);
    bitmap_and(nodes, machine->unfilled);
    bitmap_or(nodes, machine->spare);
    bitmap_and(nodes, search->partition->nodes);
    keep_alike(nodes, search->shape, machine_node(machine, loss->share->node));
    calendar_restrict(core, job, core->now, job_limit_time(job, core->now), nodes);
    EACH_LOSS (earlier, job)
        leave_out(nodes, machine, earlier->share->node);
    for (size_t i = 0; i < job->component_count; i++)
        for (size_t j = 0; j < job->components[i].placement->n_shares; j++)
            leave_out(nodes, machine, job->components[i].placement->shares[j]->node);
    return nodes;
}

static struct load load_of(const NodeShare *share, const struct shape *shape)
{
    const struct gres_need *spread = gres_spread_need(shape);
    struct load load = {MAX(share->tasks, 1)};
    for (size_t i = 0; spread && i < share->n_gres; i++)
        if (g_str_equal(share->gres[i]->name, spread->name))
            load.spread += share->gres[i]->count;
    load.spread = spread ? MIN(load.spread, spread->per_job) : 0;
    return load;
}

/* A hot spare if one will do, and else the first node with room. NULL if there is none. */
static const struct node *choose(const struct search *search, const bitmap *candidates, struct load load)
{
    const struct node *chosen = NULL;
    EACH_BIT (index, candidates) {
        const struct node *node = &search->machine->nodes[index];
        bool is_spare = bitmap_test(search->machine->spare, index);
        if ((chosen && !is_spare) || !fit_capacity(search, node, load, load).tasks)
            continue;
        if (is_spare)
            return node;
        chosen = node;
    }
    return chosen;
}

static bool is_affordable(struct core *core, const struct job *job, size_t component, NodeShare *share)
{
    g_autoptr(arena) pool = arena_new();
    Placement grown = *job->components[component].placement;
    PB_APPEND(pool, &grown, shares, share);
    resources_sum_placement(core->conf, &grown, pool);
    return allocation_affords_growth(core, job, component, job_resources(core, &grown, pool));
}

static void try_to_replace(struct core *core, struct job *job, Loss *loss)
{
    const struct component *component = &job->components[loss->component];
    const struct queued_job queued_job = {core, job, .minutes = 1};
    const struct lookahead lookahead = queued_job_lookahead(&queued_job, core->now);
    const struct search search = {
        .machine = core->machine,
        .shape = component->spec->shape,
        .partition = machine_partition(core->machine, component->placement->partition),
        .lookahead = &lookahead,
        .uid = job->status.uid,
    };
    if (!search.shape || !search.partition || component->placement->final_view)
        return;
    g_autoptr(bitmap) candidates = find_candidates(core, job, loss, &search);
    struct load load = load_of(loss->share, search.shape);
    const struct node *node = choose(&search, candidates, load);
    NodeShare *share = node ? fit_share(&search, node, load, core->batch->pool) : NULL;
    if (!share || !is_affordable(core, job, loss->component, share))
        return;
    spares_release(core, node);
    resize_add_node(core, job, loss->component, share);
    loss_note_replacement(core, job, loss, node->conf->name);
}

void replace_run(struct core *core)
{
    for (size_t left = core->replacing.length; left > 0; left--) {
        void *id = g_queue_pop_head(&core->replacing);
        struct job *job = jobs_find(core, GPOINTER_TO_UINT(id));
        if (!job || !replace_is_awaited(job))
            continue;
        EACH_LOSS (loss, job)
            if (loss->stage == LOSS__STAGE__WANTED && job->status.state == JOB_STATE__RUNNING)
                try_to_replace(core, job, loss);
        g_queue_push_tail(&core->replacing, id);
    }
}

static bool settle(struct core *core)
{
    replace_run(core);
    spares_refill(core);
    return false;
}

static void free_state(struct core *core)
{
    g_queue_clear(&core->replacing);
}

static const struct verb_row verbs[] = {
    {VERB__NONSTOP_ORDER, handle_nonstop_order},
    {VERB__NONSTOP_SHOW, handle_nonstop_show},
    {0},
};

const struct part nonstop_part = {
    .start = replace_start,
    .free = free_state,
    .verbs = verbs,
    .settle = settle,
};
