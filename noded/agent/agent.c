#include "noded/agent/agent.h"

#include <signal.h>
#include <string.h>

#include "common/base/descriptors.h"
#include "common/base/each.h"
#include "common/daemon/log.h"
#include "noded/agent/buffer_orders.h"
#include "noded/agent/forkserver_client.h"
#include "noded/agent/health_check.h"
#include "noded/agent/nodes.h"
#include "noded/agent/pretend.h"
#include "noded/agent/step_table.h"
#include "noded/job/cleanup.h"
#include "proto/cluster.pb-c.h"
#include "proto/stream.pb-c.h"

static NodeHello *introduce(const struct agent *agent, const GPtrArray *nodes, arena *pool)
{
    NodeHello *hello = PB_NEW(pool, node_hello);
    hello->spool = agent->spool->id;
    hello->version = SKERRY_VERSION;
    PB_SET(hello, epoch, agent->epoch);
    PB_SET(hello, started_at, agent->started_at);
    nodes_report(nodes, agent->conf, hello, pool);
    return hello;
}

static void pretend_hello(const struct agent *agent, size_t index)
{
    g_autoptr(arena) pool = arena_new();
    NodeHello *hello = introduce(agent, &(GPtrArray){agent->nodes->pdata + index, 1}, pool);
    pretence_list(agent->pretence, hello->nodes[0]->name, hello, pool);
    agent_tell(agent, VERB__NODE_HELLO, hello);
}

static void say_hello(void *context)
{
    const struct agent *agent = context;
    if (agent->pretence) {
        for (size_t i = 0; i < agent->nodes->len; i++)
            pretend_hello(agent, i);
        return;
    }
    g_autoptr(arena) pool = arena_new();
    spawner_prepare(agent->spawner);
    NodeHello *hello = introduce(agent, agent->nodes, pool);
    roll_list(agent->roll, hello, pool);
    agent_tell(agent, VERB__NODE_HELLO, hello);
    roll_repeat_results(agent->roll);
}

static void on_heartbeat(uv_timer_t *timer);

/* Hellos fall on whole seconds, so that those of a large cluster wake its controller once, and not a thousand times. */
static void await_heartbeat(struct agent *agent)
{
    const uint64_t seconds = agent->pretence ? 1 : conf_hello_seconds(agent->conf);
    agent->heartbeat.data = agent;
    uv_update_time(agent->loop);
    uv_timer_start(&agent->heartbeat, on_heartbeat, seconds * 1000 - g_get_real_time() / 1000 % 1000 + 1, 0);
}

/* Nodes that pretend take turns, evenly over the interval. */
static void on_heartbeat(uv_timer_t *timer)
{
    struct agent *agent = timer->data;
    if (agent->pretence) {
        const uint32_t interval = conf_hello_seconds(agent->conf);
        for (size_t i = agent->heartbeats++ % interval; i < agent->nodes->len; i += interval)
            pretend_hello(agent, i);
    } else {
        say_hello(agent);
    }
    await_heartbeat(agent);
}

/* False for a message from a controller that has been replaced. */
static bool is_current(struct agent *agent, uint64_t epoch)
{
    if (epoch < agent->epoch)
        return false;
    agent->epoch = epoch;
    return true;
}

static void hear_beacon(struct agent *agent, const ClusterBeacon *beacon)
{
    if (beacon->epoch > agent->epoch && is_current(agent, beacon->epoch))
        say_hello(agent);
}

static bool serves(const struct agent *agent, const StepKey *key)
{
    const struct node_conf *node = conf_find_node(agent->conf, key->node);
    return node && (agent->conf->emulate_nodes || node == agent->nodes->pdata[0]);
}

static bool accepts(struct agent *agent, const Launch *launch)
{
    return is_current(agent, launch->epoch) && serves(agent, launch->key) && launch->n_components > 0;
}

static void call_back(struct agent *agent, const Launch *launch, arena *pool)
{
    g_autoptr(GError) err = NULL;
    const StreamSetup *setup = pb_unpack(pool, &stream_setup__descriptor, launch->stream, &err);
    Order order = ORDER__INIT;
    PB_SET(&order, call_back, launch->stream);
    if (setup && setup->purpose != STREAM_SETUP__PURPOSE__TRANSFER)
        roll_order(agent->roll, launch->key, &order);
    else if (!setup || !spawner_spawn(agent->spawner, launch, -1, &err))
        log_error("job %u: could not call back: %s", launch->components[0]->id, err->message);
}

static void kill_steps(struct agent *agent, const Kill *request)
{
    Order order = ORDER__INIT;
    if (request->has_end_as)
        PB_SET(&order, end_as, request->end_as);
    PB_SET(&order, signal, request->signal);
    PB_SET(&order, tasks_only, request->has_target && request->target == KILL__TARGET__TASKS);
    for (size_t i = 0; i < request->n_keys; i++) {
        if (!agent->pretence)
            roll_order(agent->roll, request->keys[i], &order);
        else if (request->has_end_as)
            pretence_end(agent->pretence, request->keys[i]);
    }
}

static void forget_steps(struct agent *agent, const StepKeys *steps)
{
    for (size_t i = 0; i < steps->n_keys; i++) {
        if (agent->pretence)
            pretence_forget(agent->pretence, steps->keys[i]);
        else
            roll_forget(agent->roll, steps->keys[i]);
    }
}

static void launch_step(struct agent *agent, const Launch *launch, arena *pool)
{
    if (agent->pretence)
        pretence_launch(agent->pretence, launch, pool);
    else
        roll_launch(agent->roll, launch);
}

static void receive(void *context, struct message *message)
{
    struct agent *agent = context;
    g_autoptr(arena) pool = message->pool;
    const Launch *launch = message->body;
    const Kill *kill = message->body;
    const StepKeys *steps = message->body;
    const NodeCheck *check = message->body;
    if (g_strcmp0(message->from.cluster, agent->conf->cluster_name) != 0 || message->envelope->is_reply)
        return;
    Verb verb = message->envelope->verb;
    if (verb == VERB__NODE_RELOAD)
        agent_reload(agent);
    else if (verb == VERB__NODE_STOP)
        (void)raise(SIGTERM);
    else if (verb == VERB__NODE_CHECK)
        checker_add(agent->checker, check->node);
    else if (verb == VERB__BUFFER_ORDER)
        porter_take(agent->porter, message->body);
    else if (verb == VERB__CLUSTER_BEACON)
        hear_beacon(agent, message->body);
    else if (verb == VERB__STEP_LAUNCH && accepts(agent, launch) && launch->spool == agent->spool->id)
        launch_step(agent, launch, pool);
    else if (verb == VERB__STEP_CALL_BACK && accepts(agent, launch))
        call_back(agent, launch, pool);
    else if (verb == VERB__STEP_KILL && is_current(agent, kill->epoch))
        kill_steps(agent, kill);
    else if (verb == VERB__STEP_FORGET && is_current(agent, PB_GET(steps, epoch, agent->epoch)))
        forget_steps(agent, steps);
}

/* A private system says what it cannot enforce and carries on. A real node must not run jobs unconfined. */
static bool check_shortfalls(const struct machine *machine, GError **err)
{
    EACH_ITEM (const char, shortfall, machine->shortfalls) {
        if (!machine->conf->emulate_nodes)
            return error_set(err, ERR__BAD_INPUT, "%s: this host %s", machine->conf->path, shortfall);
        log_error("%s", shortfall);
    }
    return true;
}

/* Changes nothing if it fails. */
static bool adopt_conf(struct agent *agent, const struct conf *conf, GError **err)
{
    struct machine *machine = machine_load(conf, err);
    GPtrArray *nodes = machine && check_shortfalls(machine, err) ? nodes_select(machine, agent->node_name, err) : NULL;
    if (!nodes) {
        g_clear_pointer(&machine, machine_free);
        return false;
    }
    daemon_list_unused(machine->unused);
    g_clear_pointer(&agent->nodes, g_ptr_array_unref);
    g_clear_pointer(&agent->machine, machine_free);
    agent->conf = conf;
    agent->machine = machine;
    agent->nodes = nodes;
    return true;
}

/* Steps that are running keep their nursery, and so the settings that they began with. */
void agent_reload(void *state)
{
    struct agent *agent = state;
    g_autoptr(GError) err = NULL;
    g_autoptr(slurm_conf) conf = conf_reload(agent->conf, &err);
    if (!conf || !adopt_conf(agent, conf, &err)) {
        log_error("keeping the old configuration: %s", err->message);
        return;
    }
    log_info("reread %s", conf->path);
    conf_free(agent->reread);
    agent->reread = g_steal_pointer(&conf);
    spawner_free(agent->spawner);
    agent->spawner = spawner_new(agent);
    await_heartbeat(agent);
    say_hello(agent);
}

static bool prepare_host(struct agent *agent, const struct conf *conf, GError **err)
{
    descriptors_raise_limit(); /* each running step takes one */
    return adopt_conf(agent, conf, err) && (agent->spool = spool_claim(conf->spool_dir, err)) &&
           wishes_install_commands(agent->spool, err);
}

struct agent *agent_start(const struct daemon *daemon, struct agent_options options, GError **err)
{
    if (options.pretends && !daemon->conf->emulate_nodes) {
        error_set(err, ERR__BAD_INPUT, "--pretend is only for a cluster with EmulateNodes=YES, which %s lacks",
                  daemon->conf->path);
        return NULL;
    }
    struct agent *agent = g_new(struct agent, 1);
    *agent = (struct agent){
        .loop = daemon->loop, .node_name = options.node_name, .started_at = g_get_real_time() / G_USEC_PER_SEC};
    if (!prepare_host(agent, daemon->conf, err))
        return NULL;
    agent->spawner = spawner_new(agent);
    if (!(agent->roll = roll_open(agent, err)))
        return NULL;
    agent->checker = checker_new(agent);
    agent->porter = porter_new(agent);
    if (options.pretends) {
        log_error("pretending: jobs will be reported as completed, and none will run");
        agent->pretence = pretence_new(agent);
    }

    const char *instance = agent->conf->emulate_nodes ? "emulator" : ((struct node_conf *)agent->nodes->pdata[0])->name;
    struct bus_settings settings = bus_settings_for(agent->conf, ROLE_NODED, instance);
    struct bus_listener listener = {.receive = receive, .connected = say_hello, .context = agent};
    if (!(agent->link = bus_open(agent->loop, &settings, listener, err)))
        return NULL;
    uv_timer_init(agent->loop, &agent->heartbeat);
    await_heartbeat(agent);
    return agent;
}

void agent_stop(void *state)
{
    struct agent *agent = state;
    uv_close((uv_handle_t *)&agent->heartbeat, NULL);
    g_clear_pointer(&agent->link, bus_close);
    checker_free(agent->checker);
    porter_free(agent->porter);
    roll_close(agent->roll);
    g_clear_pointer(&agent->pretence, pretence_free);
    spawner_free(agent->spawner);
}

void agent_finish(void *state)
{
    struct agent *agent = state;
    g_ptr_array_unref(agent->nodes);
    spool_free(agent->spool);
    machine_free(agent->machine);
    conf_free(agent->reread);
    g_free(agent);
}
