/* The clock jumps from one moment at which something happens to the next. */
#include "cluster/simulate/simulate.h"

#include "cluster/federation/fed.h"
#include "cluster/job/lifecycle.h"
#include "cluster/job/table.h"
#include "cluster/sched/sched.h"
#include "cluster/simulate/world.h"

/* While jobs wait, their priorities are worked out every PriorityCalcPeriod, but no more often than this. */
#define LEAST_PERIOD_SECONDS 60

struct host *world_find_host(const struct world *world, const char *cluster)
{
    for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++)
        if (g_str_equal(host->core->name, cluster))
            return host;
    return NULL;
}

static bool add_host(struct world *world, const SimulatedCluster *cluster, GError **err)
{
    g_autoptr(slurm_conf) conf =
        conf_load_source((struct conf_source){cluster->conf_path, cluster->conf_text, .relocated = true}, err);
    if (!conf)
        return false;
    if (world_find_host(world, conf->cluster_name))
        return error_set(err, ERR__BAD_INPUT, "%s: cluster \"%s\" is given twice", conf->path, conf->cluster_name);
    struct core *core = core_new(conf, world->now_ms, err);
    if (!core)
        return error_prefix(err, "%s", conf->path);

    struct host *host = &world->hosts[world->host_count++];
    *host = (struct host){g_steal_pointer(&conf), core, g_hash_table_new(NULL, NULL),
                          g_hash_table_new(g_int64_hash, g_int64_equal)};
    core_start(core);
    nodes_say_hello(world, host, true);
    if (cluster->policy)
        post_tell(world, host, ROLE_DBD, VERB__POLICY_PUT, cluster->policy);
    if (cluster->usage)
        post_tell(world, host, ROLE_DBD, VERB__USAGE_PUT, cluster->usage);
    return true;
}

static void world_clear(struct world *world)
{
    for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++) {
        core_free(host->core);
        conf_free(host->conf);
        g_hash_table_unref(host->by_id);
        g_hash_table_unref(host->by_serial);
    }
    g_sequence_free(world->endings);
}

typedef struct world simulated_world;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(simulated_world, world_clear)

static int earlier_first(const void *left, const void *right)
{
    const struct actor *one = left, *other = right;
    if (one->job->submit_time != other->job->submit_time)
        return one->job->submit_time < other->job->submit_time ? -1 : 1;
    return (one->fate > other->fate) - (one->fate < other->fate);
}

static bool add_actors(struct world *world, const Simulation *plan, Fates *result, GError **err)
{
    Fate *fates = ARENA_NEW(world->pool, Fate, plan->n_jobs);
    world->actors = ARENA_NEW(world->pool, struct actor, plan->n_jobs);
    world->actor_count = plan->n_jobs;
    for (size_t i = 0; i < plan->n_jobs; i++) {
        if (plan->jobs[i]->spec->array || plan->jobs[i]->submit_time <= 0)
            return error_set(err, ERR__BAD_INPUT, "job %zu is an array, or was submitted before 1970", i + 1);
        fate__init(&fates[i]);
        PB_ADD(world->pool, result, fates, &fates[i]);
        world->actors[i] = (struct actor){plan->jobs[i], &fates[i]};
    }
    qsort(world->actors, plan->n_jobs, sizeof *world->actors, earlier_first);
    world->now_ms = plan->n_jobs ? world->actors[0].job->submit_time * 1000 : 0;
    return true;
}

/* Nodes and peers would have kept in touch through the time that was skipped. */
static void keep_in_touch(struct world *world)
{
    for (struct host *host = world->hosts; host < world->hosts + world->host_count; host++) {
        nodes_say_hello(world, host, false);
        EACH_VALUE (struct peer_cluster, peer, host->core->fed->peers)
            peer->heard_at = world->now_ms / 1000;
    }
}

/* When a controller next has something to do. With nothing else to come, only the jobs' own timers count. */
static int64_t next_wake(const struct world *world, bool more_to_come)
{
    int64_t next = INT64_MAX;
    for (const struct host *host = world->hosts; host < world->hosts + world->host_count; host++) {
        const struct priority_conf *priority = &host->conf->priority;
        next = MIN(next, more_to_come ? core_next_work(host->core) : jobs_next_wake(host->core));
        if (more_to_come && world->waiting && priority->type == PRIORITY_MULTIFACTOR)
            next = MIN(next, world->now_ms + 1000 * (int64_t)MAX(priority->calc_period, LEAST_PERIOD_SECONDS));
    }
    return next;
}

static void run(struct world *world, simulation_progress *progress)
{
    struct actor *arriving = world->actors, *const end = world->actors + world->actor_count;
    for (int64_t next = world->now_ms; next != INT64_MAX;) {
        world->now_ms = MAX(world->now_ms, next);
        keep_in_touch(world);
        nodes_end_due(world);
        for (; arriving < end && arriving->job->submit_time * 1000 <= world->now_ms; arriving++)
            post_submit(world, arriving);
        post_settle(world);
        if (progress)
            progress(world->done, world->actor_count);
        next = MIN(arriving < end ? arriving->job->submit_time * 1000 : INT64_MAX, nodes_next_end(world));
        next = MIN(next, next_wake(world, next != INT64_MAX));
    }
}

static void explain_leftovers(struct world *world)
{
    for (struct actor *actor = world->actors; actor < world->actors + world->actor_count; actor++) {
        if (!actor->origin || actor->fate->cluster)
            continue;
        const struct job *job = jobs_find(actor->origin->core, actor->id);
        actor->fate->skipped = arena_printf(world->pool, "never started: %s",
                                            job ? sched_reason(actor->origin->core, job) : "it ended first");
    }
}

Fates *simulate(const Simulation *plan, simulation_progress *progress, arena *pool, GError **err)
{
    Payload script = PAYLOAD__INIT;
    PB_SET(&script, script, batch_name_key("#!/bin/sh\n"));
    g_auto(simulated_world) world = {
        .hosts = ARENA_NEW(pool, struct host, plan->n_clusters),
        .endings = g_sequence_new(NULL),
        .payload = pb_pack_in(pool, &script),
        .pool = pool,
    };
    Fates *result = PB_NEW(pool, fates);
    if (plan->n_clusters == 0) {
        error_set(err, ERR__BAD_INPUT, "a simulation needs a cluster");
        return NULL;
    }
    if (!add_actors(&world, plan, result, err))
        return NULL;
    for (size_t i = 0; i < plan->n_clusters; i++)
        if (!add_host(&world, plan->clusters[i], err))
            return NULL;
    post_settle(&world);
    run(&world, progress);
    explain_leftovers(&world);
    return result;
}
