#include "cluster/request/step/demand.h"

#include "cluster/select/gres.h"
#include "common/text/hostlist.h"

bool demand_names_gres(const StepSpec *spec)
{
    return spec->gres_per_node || spec->gres_per_task || spec->gres_per_step || spec->tasks_per_gpu;
}

static bool read_node_lists(struct demand *demand, arena *pool, GError **err)
{
    const StepSpec *spec = demand->spec;
    g_autoptr(GPtrArray) required = hostlist_expand(spec->required_nodes ? spec->required_nodes : "", err);
    if (!required)
        return false;
    g_autoptr(GPtrArray) excluded = hostlist_expand(spec->excluded_nodes ? spec->excluded_nodes : "", err);
    if (!excluded)
        return false;

    NodeShare **shares = demand->placement->shares;
    g_autoptr(GHashTable) places = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < demand->placement->n_shares; i++)
        g_hash_table_insert(places, (void *)shares[i]->node, &shares[i]);
    EACH_ITEM (const char, name, excluded) {
        NodeShare **place = g_hash_table_lookup(places, name);
        if (place)
            demand->excluded[place - shares] = true;
    }
    demand->listed = ARENA_NEW(pool, size_t, required->len);
    EACH_ITEM (const char, name, required) {
        NodeShare **place = g_hash_table_lookup(places, name);
        if (!place || demand->excluded[place - shares] || place - shares < spec->first_node)
            return error_set(err, ERR__NODE_CONFIGURATION, "node \"%s\" is excluded, or is not among the job's, %s",
                             name, demand->placement->nodes);
        demand->listed[demand->listed_count++] = place - shares;
        demand->required_count += demand->mentions[place - shares]++ == 0;
    }
    return true;
}

/* A step's generic resources are written as a job's are, and may settle its numbers of tasks or nodes likewise. */
static bool read_counts(struct demand *demand, const struct conf *conf, arena *pool, GError **err)
{
    JobSpec request = JOB_SPEC__INIT;
    request.gres_per_node = demand->spec->gres_per_node;
    request.gres_per_task = demand->spec->gres_per_task;
    request.gres_per_job = demand->spec->gres_per_step;
    request.tasks_per_gpu = demand->spec->tasks_per_gpu;
    g_autoptr(GArray) needs = g_array_new(false, false, sizeof(struct gres_need));
    struct shape shape = {.spec = &request, .gres = needs, .tasks = demand->spec->tasks, .pool = pool};
    if (!gres_apply(conf, &shape, err))
        return false;

    demand->gres = ARENA_NEW(pool, struct gres_need, needs->len);
    for (; demand->gres_count < needs->len; demand->gres_count++) {
        struct gres_need *need = &demand->gres[demand->gres_count];
        *need = g_array_index(needs, struct gres_need, demand->gres_count);
        if (need->per_job)
            demand->spread = need;
    }
    demand->tasks = PB_GET(demand->spec, tasks, shape.tasks);
    demand->tasks_per_node = demand->spec->tasks_per_node ? demand->spec->tasks_per_node : shape.tasks_per_node;
    demand->min_nodes = PB_GET(demand->spec, min_nodes, shape.min_nodes);
    demand->max_nodes = PB_GET(demand->spec, max_nodes, shape.max_nodes);
    return true;
}

/* Returns how many nodes are left. */
static uint32_t exclude_unusable(struct demand *demand)
{
    bool chooses_among_listed = demand->required_count > demand->max_nodes;
    uint32_t usable = 0;
    for (size_t i = 0; i < demand->placement->n_shares; i++) {
        demand->excluded[i] |= i < demand->spec->first_node || (chooses_among_listed && !demand->mentions[i]);
        usable += !demand->excluded[i];
    }
    if (chooses_among_listed)
        demand->required_count = 0;
    return usable;
}

/* For a step that gives no number of nodes. */
static uint32_t natural_node_count(const struct demand *demand)
{
    uint32_t each = demand->tasks_per_node;
    if (demand->required_count)
        return demand->required_count;
    return demand->tasks && each ? (demand->tasks - 1) / each + 1 : demand->max_nodes;
}

/* No node is without a task, and none is without some of what is spread over the step. */
static bool count_nodes(struct demand *demand, GError **err)
{
    bool is_given = demand->max_nodes > 0;
    uint32_t most = MIN(is_given ? demand->max_nodes : UINT32_MAX, demand->tasks ? demand->tasks : UINT32_MAX);
    demand->max_nodes = demand->spread ? MIN(most, (uint32_t)demand->spread->per_job) : most;
    uint32_t usable = exclude_unusable(demand);
    if (demand->min_nodes > usable || usable == 0)
        return error_set(err, ERR__NODE_CONFIGURATION, "Only allocated %u nodes asked for %u: the job has %s", usable,
                         MAX(demand->min_nodes, 1), demand->placement->nodes);

    demand->max_nodes = MIN(demand->max_nodes, usable);
    uint32_t natural = natural_node_count(demand);
    demand->wanted_nodes = is_given ? demand->max_nodes : MIN(natural, demand->max_nodes);
    if (!is_given && !demand->tasks)
        demand->min_nodes = demand->wanted_nodes;
    demand->min_nodes = CLAMP(demand->min_nodes, 1, demand->wanted_nodes);
    return true;
}

bool demand_read(struct demand *demand, const struct conf *conf, const StepSpec *spec, const JobSpec *job,
                 const Placement *placement, arena *pool, GError **err)
{
    *demand = (struct demand){
        .spec = spec,
        .placement = placement,
        .mentions = ARENA_NEW(pool, uint32_t, placement->n_shares),
        .excluded = ARENA_NEW(pool, bool, placement->n_shares),
        .cpus_per_task = MAX(spec->cpus_per_task, 1),
        .overcommit = spec->overcommit || job->overcommit,
        .follows_job = job->has_tasks || job->has_tasks_per_node || job->has_tasks_per_gpu || job->gres_per_task,
    };
    if (!distribution_parse(spec->distribution ? spec->distribution : job->distribution, &demand->distribution, err) ||
        !read_node_lists(demand, pool, err) || !read_counts(demand, conf, pool, err))
        return false;

    if (conf->select_parameters & SELECT_PACK_NODES && !demand->distribution.no_pack)
        demand->distribution.pack = true;
    if (demand->distribution.kind == DISTRIBUTION_ARBITRARY) {
        if (demand->listed_count == 0 || demand->spread || (demand->tasks && demand->tasks != demand->listed_count))
            return error_set(err, ERR__BAD_INPUT,
                             "an arbitrary distribution needs --nodelist with a name for each task, and no --gpus");
        demand->tasks = demand->min_nodes = demand->max_nodes = 0;
    }
    return count_nodes(demand, err);
}
