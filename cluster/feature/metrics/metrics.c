/* A cluster's jobs, nodes and resources in sums, for monitoring. */
#include "cluster/job/job.h"

#include "cluster/base/part.h"
#include "cluster/job/federated.h"
#include "cluster/job/table.h"
#include "cluster/node/machine.h"
#include "cluster/run/noded_session.h"
#include "common/text/list.h"

static const char *const job_states[] = {
    [JOB_STATE__PENDING] = "pending",
    [JOB_STATE__RUNNING] = "running",
    [JOB_STATE__SUSPENDED] = "suspended",
    [JOB_STATE__COMPLETING] = "completing",
};

enum node_state {
    NODE_DOWN,
    NODE_DRAINED,
    NODE_DRAINING,
    NODE_NOT_RESPONDING,
    NODE_ALLOCATED,
    NODE_MIXED,
    NODE_IDLE,
    NODE_STATES,
};

static const char *const node_states[NODE_STATES] = {"down",      "drained", "draining", "not_responding",
                                                     "allocated", "mixed",   "idle"};

/* How many jobs are in one state and partition, kept as they change so that nobody need walk over them. */
struct headcount {
    JobState state;
    const char *partitions; /* the one that the jobs run in, or the list that they wait in */
    uint64_t jobs;
};

static unsigned hash(const void *key)
{
    const struct headcount *heads = key;
    return g_str_hash(heads->partitions) + heads->state;
}

static gboolean are_alike(const void *left, const void *right)
{
    const struct headcount *one = left, *other = right;
    return one->state == other->state && g_str_equal(one->partitions, other->partitions);
}

static void headcount_free(void *heads)
{
    g_free((char *)((struct headcount *)heads)->partitions);
    g_free(heads);
}

static struct headcount *headcount_for(GHashTable *all, const struct job *job)
{
    const char *partitions = job_is_pending(job) ? job_spec(job)->partition : job->components[0].placement->partition;
    struct headcount wanted = {job->status.state, partitions ? partitions : ""};
    if (job->headcount && are_alike(job->headcount, &wanted))
        return job->headcount;

    struct headcount *heads = g_hash_table_lookup(all, &wanted);
    if (!heads) {
        wanted.partitions = g_strdup(wanted.partitions);
        heads = g_memdup2(&wanted, sizeof wanted);
        g_hash_table_add(all, heads);
    }
    return heads;
}

/* The job, which stood for job->counted jobs, now stands for this many. One that is only on offer here, or runs
 * elsewhere, is left to the other cluster. */
static void headcount_track(struct core *core, struct job *job, uint32_t count)
{
    struct headcount *before = job->headcount;
    const bool is_counted = count > 0 && !job_is_offer(job) && !job_is_away(job);

    job->headcount = is_counted ? headcount_for(core->headcounts, job) : NULL;
    if (job->headcount)
        job->headcount->jobs += count;
    if (before && (before->jobs -= job->counted) == 0)
        g_hash_table_remove(core->headcounts, before);
}

static enum node_state state_of(const struct node *node, const struct usage *used)
{
    if (node_is_drained(node))
        return used->jobs ? NODE_DRAINING : NODE_DRAINED;
    if (node->record.down)
        return NODE_DOWN;
    if (!noded_is_responding(node->noded))
        return NODE_NOT_RESPONDING;
    if (used->cpus == 0)
        return NODE_IDLE;
    return used->cpus < node->conf->cpus ? NODE_MIXED : NODE_ALLOCATED;
}

static void add_jobs(Population *group, JobState state, uint64_t count, arena *pool)
{
    struct tres_list jobs = TRES_LIST(group, jobs);
    tres_add(pool, &jobs, job_states[state], count);
    TRES_STORE(group, jobs, jobs);
}

/* Every state is listed, so that a series falls to zero rather than vanishing. */
static Population *population_new(const char *partition, arena *pool)
{
    Population *group = PB_NEW(pool, population);
    group->partition = partition;
    for (JobState state = 0; state < G_N_ELEMENTS(job_states); state++)
        if (job_states[state])
            add_jobs(group, state, 0, pool);
    return group;
}

/* groups holds the partitions that are shown, by name. */
static void count_jobs(const struct core *core, Metrics *metrics, GHashTable *groups, arena *pool)
{
    EACH_VALUE (const struct headcount, heads, core->headcounts) {
        g_autoptr(GPtrArray) names = list_split(heads->partitions);
        add_jobs(metrics->whole, heads->state, heads->jobs, pool);
        EACH_ITEM (const char, name, names)
            if (g_hash_table_contains(groups, name))
                add_jobs(g_hash_table_lookup(groups, name), heads->state, heads->jobs, pool);
    }
}

/* With among NULL, all the nodes. */
static void add_nodes(Population *group, bitmap *const *by_state, const bitmap *among, arena *pool)
{
    struct tres_list nodes = {0};
    for (enum node_state state = 0; state < NODE_STATES; state++) {
        g_autoptr(bitmap) members = bitmap_copy(by_state[state]);
        if (among)
            bitmap_and(members, among);
        tres_add(pool, &nodes, node_states[state], bitmap_count(members));
    }
    TRES_STORE(group, nodes, nodes);
}

static void count_nodes(const struct machine *machine, Metrics *metrics, GHashTable *groups, arena *pool)
{
    bitmap *by_state[NODE_STATES];
    for (enum node_state state = 0; state < NODE_STATES; state++)
        by_state[state] = bitmap_new(machine->node_count);
    for (size_t i = 0; i < machine->node_count; i++)
        bitmap_set(by_state[state_of(&machine->nodes[i], &machine->usage[i])], i);

    add_nodes(metrics->whole, by_state, NULL, pool);
    EACH_ITEM (const struct partition, partition, machine->partitions)
        if (g_hash_table_contains(groups, partition->conf->name))
            add_nodes(g_hash_table_lookup(groups, partition->conf->name), by_state, partition->nodes, pool);
    for (enum node_state state = 0; state < NODE_STATES; state++)
        bitmap_free(by_state[state]);
}

static void add_resource(Metrics *metrics, const char *name, uint64_t total, uint64_t used, arena *pool)
{
    struct tres_list totals = TRES_LIST(metrics, total), uses = TRES_LIST(metrics, used);
    const uint64_t unit = tres_is_megabytes(name) ? 1 << 20 : 1;
    tres_add(pool, &totals, name, total * unit);
    tres_add(pool, &uses, name, used * unit);
    TRES_STORE(metrics, total, totals);
    TRES_STORE(metrics, used, uses);
}

static void count_resources(const struct machine *machine, Metrics *metrics, arena *pool)
{
    uint64_t cpus_used = 0, memory = 0, memory_used = 0;
    struct tres_list gres = {0}, gres_used = {0};
    for (size_t i = 0; i < machine->node_count; i++) {
        const struct node_conf *node = machine->nodes[i].conf;
        const struct usage *used = &machine->usage[i];
        cpus_used += MIN(used->cpus, node->cpus);
        memory += node->memory;
        memory_used += used->memory;
        for (size_t slot = 0; slot < node->gres.count; slot++) {
            tres_add(pool, &gres, node->gres.items[slot].name, node->gres.items[slot].count);
            tres_add(pool, &gres_used, node->gres.items[slot].name, used->gres[slot]);
        }
    }
    add_resource(metrics, "cpu", machine->total_cpus, cpus_used, pool);
    add_resource(metrics, "mem", memory, memory_used, pool);
    for (size_t i = 0; i < gres.count; i++)
        add_resource(metrics, arena_printf(pool, "gres/%s", gres.items[i]->name), gres.items[i]->count,
                     gres_used.items[i]->count, pool);
    EACH_ITEM (const struct license, license, machine->licenses)
        add_resource(metrics, arena_printf(pool, "license/%s", license->name), license->total, license->used, pool);
}

/* It goes out to people whom nobody has identified, so it has nothing that is hidden or private. */
static void diagnose(const struct core *core, Diagnosis *reading, arena *pool)
{
    Metrics *metrics = reading->metrics = PB_NEW(pool, metrics);
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);

    metrics->whole = population_new(NULL, pool);
    EACH_ITEM (const struct partition, partition, core->machine->partitions) {
        if (partition->conf->hidden || core->conf->private_data & PRIVATE_PARTITIONS)
            continue;
        Population *group = population_new(arena_strdup(pool, partition->conf->name), pool);
        PB_ADD(pool, metrics, partitions, group);
        g_hash_table_insert(groups, (char *)group->partition, group);
    }
    count_jobs(core, metrics, groups, pool);
    if (!(core->conf->private_data & PRIVATE_NODES)) {
        count_nodes(core->machine, metrics, groups, pool);
        count_resources(core->machine, metrics, pool);
    }
}

static void prepare(struct core *core, struct job *job)
{
    headcount_track(core, job, job_is_finished(job) ? 0 : job_multiplicity(job));
}

static void note_event(struct core *core, struct job *job, enum job_event event)
{
    if (event == JOB_UNTRACKED)
        headcount_track(core, job, 0);
}

static void init(struct core *core)
{
    core->headcounts = g_hash_table_new_full(hash, are_alike, headcount_free, NULL);
}

static void free_state(struct core *core)
{
    g_hash_table_unref(core->headcounts);
}

const struct part metrics_part = {
    .init = init,
    .free = free_state,
    .diagnose = diagnose,
    .prepare = prepare,
    .job_event = note_event,
};
