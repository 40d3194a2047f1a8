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
#include "noded/agent/payloads.h"
#include "noded/agent/pretend.h"
#include "noded/agent/reload.h"
#include "noded/agent/step_table.h"
#include "noded/job/cleanup.h"
#include "proto/cluster.pb-c.h"
#include "proto/stream.pb-c.h"

static NodeHello *hello_new(const struct agent *agent, const GPtrArray *nodes, arena *pool)
{
    NodeHello *hello = PB_NEW(pool, node_hello);
    hello->spool = agent->spool->id;
    hello->version = SKERRY_VERSION;
    PB_SET(hello, keeps_payloads, true);
    PB_SET(hello, epoch, agent->epoch);
    PB_SET(hello, started_at, agent->started_at);
    hello->conf = reload_report(agent->reload, pool);
    nodes_report(nodes, agent->conf, hello, pool);
    return hello;
}

static void pretend_hello(const struct agent *agent, size_t index)
{
    g_autoptr(arena) pool = arena_new();
    NodeHello *hello = hello_new(agent, &(GPtrArray){agent->nodes->pdata + index, 1}, pool);
    pretend_list(agent->pretend, hello->nodes[0]->name, hello, pool);
    agent_tell(agent, VERB__NODE_HELLO, hello);
}

void agent_send_hello(struct agent *agent)
{
    if (agent->pretend) {
        for (size_t i = 0; i < agent->nodes->len; i++)
            pretend_hello(agent, i);
        return;
    }
    g_autoptr(arena) pool = arena_new();
    forkserver_client_prepare(agent->forkserver);
    NodeHello *hello = hello_new(agent, agent->nodes, pool);
    step_table_list(agent->steps, hello, pool);
    step_table_send_losses(agent->steps);
    agent_tell(agent, VERB__NODE_HELLO, hello);
    step_table_repeat_results(agent->steps);
}

static void on_connected(void *agent)
{
    agent_send_hello(agent);
}

static void on_heartbeat(uv_timer_t *timer);

/* Hellos fall on whole seconds, so that those of a large cluster wake its controller once, and not a thousand times. */
static void schedule_heartbeat(struct agent *agent)
{
    const uint64_t seconds = agent->pretend ? 1 : conf_hello_seconds(agent->conf);
    agent->heartbeat.data = agent;
    uv_update_time(agent->loop);
    uv_timer_start(&agent->heartbeat, on_heartbeat, seconds * 1000 - g_get_real_time() / 1000 % 1000 + 1, 0);
}

/* Nodes that pretend take turns, evenly over the interval. */
static void on_heartbeat(uv_timer_t *timer)
{
    struct agent *agent = timer->data;
    if (agent->pretend) {
        const uint32_t interval = conf_hello_seconds(agent->conf);
        for (size_t i = agent->heartbeats++ % interval; i < agent->nodes->len; i += interval)
            pretend_hello(agent, i);
    } else {
        agent_send_hello(agent);
    }
    schedule_heartbeat(agent);
}

/* False for a message from a controller that has been replaced. */
static bool is_current(struct agent *agent, uint64_t epoch)
{
    if (epoch < agent->epoch)
        return false;
    agent->epoch = epoch;
    return true;
}

static void receive_beacon(struct agent *agent, const ClusterBeacon *beacon)
{
    if (is_current(agent, beacon->epoch))
        reload_hear_beacon(agent->reload, beacon);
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

static void send_order(struct agent *agent, const StepKey *key, const Order *order)
{
    if (!step_table_send_order(agent->steps, key, order))
        payloads_hold_order(agent->payloads, key, order);
}

static void call_back(struct agent *agent, const Launch *launch, arena *pool)
{
    g_autoptr(GError) err = NULL;
    const StreamSetup *setup = pb_unpack(pool, &stream_setup__descriptor, launch->stream, &err);
    Order order = ORDER__INIT;
    PB_SET(&order, call_back, launch->stream);
    if (setup && setup->purpose != STREAM_SETUP__PURPOSE__TRANSFER)
        send_order(agent, launch->key, &order);
    else if (!setup || !forkserver_client_launch(agent->forkserver, launch, -1, &err))
        log_error("job %u: could not call back: %s", launch->components[0]->id, err->message);
}

static void kill_steps(struct agent *agent, const Kill *request)
{
    Order order = ORDER__INIT;
    if (request->has_end_as)
        PB_SET(&order, end_as, request->end_as);
    order.terms = request->terms;
    PB_SET(&order, signal, request->signal);
    PB_SET(&order, tasks_only, request->has_target && request->target == KILL__TARGET__TASKS);
    for (size_t i = 0; i < request->n_keys; i++) {
        if (!agent->pretend)
            send_order(agent, request->keys[i], &order);
        else if (request->has_end_as)
            pretend_end(agent->pretend, request->keys[i]);
    }
}

static void forget_steps(struct agent *agent, const StepKeys *steps)
{
    for (size_t i = 0; i < steps->n_keys; i++) {
        if (agent->pretend)
            pretend_forget(agent->pretend, steps->keys[i]);
        else
            step_table_forget(agent->steps, steps->keys[i]);
    }
}

static bool check_launch(const struct message *message, GError **err)
{
    const Launch *launch = message->body;
    const Payload *payload = pb_unpack_lenient(message->pool, &payload__descriptor, launch->payload, NULL);
    const StreamSetup *setup = pb_unpack_lenient(message->pool, &stream_setup__descriptor, launch->stream, NULL);
    return envelope_check_known(message->envelope, launch, err) &&
           envelope_check_known(message->envelope, payload, err) && envelope_check_known(message->envelope, setup, err);
}

/* A launch that is not understood goes to a shepherd all the same, which fails it as it would for any other cause: so
 * the controller has a result, and srun is told. */
static void launch_step(struct agent *agent, const struct message *message)
{
    arena *pool = message->pool;
    Launch *launch = arena_copy(pool, message->body, sizeof *launch);
    g_autoptr(GError) err = NULL;
    if (!check_launch(message, &err))
        launch->refusal = err->message;
    if (agent->pretend)
        pretend_launch(agent->pretend, launch, pool);
    else
        step_table_launch(agent->steps, launch);
}

static void take_buffer_order(struct agent *agent, const struct message *message)
{
    const BufferOrder *order = message->body;
    BufferResult result = {PROTOBUF_C_MESSAGE_INIT(&buffer_result__descriptor), order->serial, order->number};
    g_autoptr(GError) err = NULL;
    if (envelope_check_known(message->envelope, order, &err)) {
        buffer_orders_add(agent->buffer_orders, order);
        return;
    }
    result.failure = err->message;
    agent_tell(agent, VERB__BUFFER_RESULT, &result);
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
    if (verb == VERB__NODE_STOP)
        (void)raise(SIGTERM);
    else if (verb == VERB__NODE_CHECK)
        health_checks_add(agent->health_checks, check->node);
    else if (verb == VERB__BUFFER_ORDER)
        take_buffer_order(agent, message);
    else if (verb == VERB__CLUSTER_BEACON)
        receive_beacon(agent, message->body);
    else if (verb == VERB__STEP_LAUNCH && accepts(agent, launch) && launch->spool == agent->spool->id)
        launch_step(agent, message);
    else if (verb == VERB__STEP_LAUNCH_IN_PARTS && accepts(agent, launch))
        payloads_add_launch(agent->payloads, message, g_steal_pointer(&pool));
    else if (verb == VERB__PAYLOAD_CHUNK)
        payloads_take_chunk(agent->payloads, message->body);
    else if (verb == VERB__STEP_CALL_BACK && accepts(agent, launch))
        call_back(agent, launch, pool);
    else if (verb == VERB__STEP_KILL && is_current(agent, kill->epoch))
        kill_steps(agent, kill);
    else if (verb == VERB__STEP_FORGET && is_current(agent, PB_GET(steps, epoch, agent->epoch)))
        forget_steps(agent, steps);
}

/* A private system says what it cannot enforce and carries on. A real node must not run jobs unconfined. */
static bool check_enforcement(const struct machine *machine, GError **err)
{
    EACH_ITEM (const char, limit, machine->unenforced) {
        if (!machine->conf->emulate_nodes)
            return error_set(err, ERR__BAD_INPUT, "%s: this host %s", machine->conf->path, limit);
        log_error("%s", limit);
    }
    return true;
}

bool agent_test_conf(const struct conf *conf, const char *node_name, GError **err)
{
    struct machine *machine = machine_load(conf, err);
    g_autoptr(GPtrArray) nodes = machine ? nodes_select(machine, node_name, err) : NULL;
    const bool is_good = nodes && (conf->emulate_nodes || check_enforcement(machine, err));
    g_clear_pointer(&machine, machine_free);
    return is_good;
}

/* Changes nothing if it fails. */
static bool adopt_conf(struct agent *agent, const struct conf *conf, GError **err)
{
    struct machine *machine = machine_load(conf, err);
    GPtrArray *nodes = machine && check_enforcement(machine, err) ? nodes_select(machine, agent->node_name, err) : NULL;
    if (!nodes) {
        g_clear_pointer(&machine, machine_free);
        return false;
    }
    g_clear_pointer(&agent->nodes, g_ptr_array_unref);
    g_clear_pointer(&agent->machine, machine_free);
    agent->conf = conf;
    agent->machine = machine;
    agent->nodes = nodes;
    return true;
}

/* Steps that are running keep their fork server, and so the settings that they began with. */
bool agent_take_conf(struct agent *agent, struct conf *conf, GError **err)
{
    if (!adopt_conf(agent, conf, err)) {
        conf_free(conf);
        return false;
    }
    log_info("reread %s", conf->path);
    daemon_list_unused(conf->findings);
    conf_free(agent->reread);
    agent->reread = conf;
    forkserver_client_free(agent->forkserver);
    agent->forkserver = forkserver_client_new(agent);
    schedule_heartbeat(agent);
    return true;
}

void agent_reload(void *state)
{
    reload_now(((struct agent *)state)->reload);
}

static bool prepare_host(struct agent *agent, const struct conf *conf, GError **err)
{
    descriptors_raise_limit(); /* each running step takes one */
    return adopt_conf(agent, conf, err) && (agent->spool = spool_claim(conf->spool_dir, err)) &&
           cleanup_install_commands(agent->spool, err);
}

static void fetch_login(void *configless)
{
    g_autoptr(GError) err = NULL;
    if (!configless_fetch_login(configless, &err))
        log_recurring_error("could not fetch a new login: %s", err->message);
}

static bus *open_bus(struct agent *agent, GError **err)
{
    const char *instance = agent->conf->emulate_nodes ? "emulator" : ((struct node_conf *)agent->nodes->pdata[0])->name;
    struct bus_settings settings = bus_settings_for(agent->conf, ROLE_NODED, instance);
    struct bus_listener listener = {.receive = receive, .connected = on_connected, .context = agent};
    if (agent->configless) {
        settings.logins = configless_cache(agent->configless)->logins;
        settings.on_refusal = (struct bus_refusal_handler){fetch_login, agent->configless};
    }
    return bus_open(agent->loop, &settings, listener, err);
}

struct agent *agent_start(const struct daemon *daemon, struct agent_options options, GError **err)
{
    if (options.pretends && !daemon->conf->emulate_nodes) {
        error_set(err, ERR__BAD_INPUT, "--pretend is only for a cluster with EmulateNodes=YES, which %s lacks",
                  daemon->conf->path);
        return NULL;
    }
    struct agent *agent = g_new(struct agent, 1);
    *agent = (struct agent){.loop = daemon->loop,
                            .node_name = options.node_name,
                            .configless = options.configless,
                            .started_at = g_get_real_time() / G_USEC_PER_SEC};
    if (!prepare_host(agent, daemon->conf, err))
        return NULL;
    agent->forkserver = forkserver_client_new(agent);
    if (!(agent->steps = step_table_open(agent, err)))
        return NULL;
    agent->health_checks = health_checks_new(agent);
    agent->buffer_orders = buffer_orders_new(agent);
    agent->payloads = payloads_new(agent, receive);
    if (options.pretends) {
        log_error("pretending: jobs will be reported as completed, and none will run");
        agent->pretend = pretend_new(agent);
    }
    agent->reload = reload_new(agent);
    if (!(agent->link = open_bus(agent, err)))
        return NULL;
    uv_timer_init(agent->loop, &agent->heartbeat);
    schedule_heartbeat(agent);
    return agent;
}

void agent_stop(void *state)
{
    struct agent *agent = state;
    uv_close((uv_handle_t *)&agent->heartbeat, NULL);
    g_clear_pointer(&agent->link, bus_close);
    reload_close(agent->reload);
    health_checks_free(agent->health_checks);
    buffer_orders_free(agent->buffer_orders);
    payloads_free(agent->payloads);
    step_table_close(agent->steps);
    g_clear_pointer(&agent->pretend, pretend_free);
    forkserver_client_free(agent->forkserver);
}

void agent_finish(void *state)
{
    struct agent *agent = state;
    g_ptr_array_unref(agent->nodes);
    spool_free(agent->spool);
    machine_free(agent->machine);
    conf_free(agent->reread);
    g_clear_pointer(&agent->configless, configless_close);
    g_free(agent);
}
