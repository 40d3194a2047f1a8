/* Stands in for the nodes. A script runs while the ledger says that its job does, so suspensions and requeues need no
 * handling of their own, and the use that is reported is the use that would be charged. */
#include "cluster/simulate/world.h"

#include <signal.h>

#include "common/policy/tres.h"

void nodes_say_hello(struct world *world, struct host *host, bool in_full)
{
    g_autoptr(arena) pool = arena_new();
    NodeHello hello = NODE_HELLO__INIT;
    for (size_t i = 0; in_full && i < host->conf->nodes->len; i++) {
        NodeReport *report = PB_NEW(pool, node_report);
        report->name = ((const struct node_conf *)host->conf->nodes->pdata[i])->name;
        PB_ADD(pool, &hello, nodes, report);
    }
    post_tell(world, host, ROLE_NODED, VERB__NODE_HELLO, &hello);
}

static void report_end(struct world *world, struct host *host, StepKey *key, uint32_t signal)
{
    StepResult result = STEP_RESULT__INIT;
    result.key = key;
    PB_SET(&result, exit_signal, signal);
    StepResults results = STEP_RESULTS__INIT;
    results.results = (StepResult *[]){&result};
    results.n_results = 1;
    post_tell(world, host, ROLE_NODED, VERB__STEP_RESULTS, &results);
}

static void take_launch(struct world *world, struct host *host, const Launch *launch)
{
    if (launch->key->step != SPECIAL_STEP__BATCH)
        return;
    const JobView *job = launch->components[0];
    const struct host *origin = job->origin ? world_find_host(world, job->origin) : host;
    struct actor *actor = g_hash_table_lookup(origin->by_id, GUINT_TO_POINTER(job->id));
    if (actor->runner)
        g_hash_table_remove(actor->runner->by_serial, &actor->script.serial);
    actor->runner = host;
    actor->script = *launch->key;
    actor->script.node = g_intern_string(launch->key->node);
    actor->seconds_done = 0;
    g_hash_table_insert(host->by_serial, &actor->script.serial, actor);
}

void nodes_obey(struct world *world, struct host *host, const Envelope *order, arena *scratch)
{
    if (order->verb == VERB__STEP_LAUNCH) {
        take_launch(world, host, pb_unpack(scratch, &launch__descriptor, order->body, NULL));
    } else if (order->verb == VERB__STEP_KILL) {
        const Kill *kill = pb_unpack(scratch, &kill__descriptor, order->body, NULL);
        for (size_t i = 0; kill->has_end_as && i < kill->n_keys; i++)
            report_end(world, host, kill->keys[i], SIGTERM);
    }
}

static int sooner_first(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const struct actor *one = left, *other = right;
    return one->due != other->due ? (one->due < other->due ? -1 : 1) : (one > other) - (one < other);
}

static void note_start(struct world *world, struct actor *actor, int64_t time)
{
    if (!actor->fate->cluster) {
        actor->fate->start_time = time;
        world->waiting--;
        world->done++;
    }
    actor->fate->cluster = actor->runner->core->name;
    actor->due = time + actor->job->run_seconds - MIN(actor->seconds_done, actor->job->run_seconds);
    actor->ending = g_sequence_insert_sorted(world->endings, actor, sooner_first, NULL);
}

static void note_stop(struct actor *actor, const Segment *segment)
{
    uint64_t seconds = segment->end_time - segment->start_time;
    actor->seconds_done += seconds;
    actor->fate->end_time = segment->end_time;
    actor->fate->node_seconds += seconds * tres_count(TRES_LIST(segment, resources), "node");
    actor->fate->cpu_seconds += seconds * tres_count(TRES_LIST(segment, resources), "cpu");
}

void nodes_follow(struct world *world, struct host *host, const Segment *segment)
{
    struct actor *actor = g_hash_table_lookup(host->by_serial, &segment->serial);
    if (!actor)
        return;
    g_clear_pointer(&actor->ending, g_sequence_remove);
    if (segment->has_end_time)
        note_stop(actor, segment);
    else
        note_start(world, actor, segment->start_time);
}

static struct actor *next_to_end(const struct world *world)
{
    return g_sequence_is_empty(world->endings) ? NULL : g_sequence_get(g_sequence_get_begin_iter(world->endings));
}

void nodes_end_due(struct world *world)
{
    while (nodes_next_end(world) <= world->now_ms) {
        struct actor *actor = next_to_end(world);
        g_clear_pointer(&actor->ending, g_sequence_remove);
        report_end(world, actor->runner, &actor->script, 0);
    }
}

int64_t nodes_next_end(const struct world *world)
{
    const struct actor *actor = next_to_end(world);
    return actor ? actor->due * 1000 : INT64_MAX;
}
