#include "cli/relay/step_nodes.h"

#include <signal.h>

#include "common/base/descriptors.h"
#include "common/conf/conf.h"

static char *node_key(uint32_t component, const char *node)
{
    return g_strdup_printf("%u %s", component, node);
}

static void finish(struct caller_node *node, const char *trouble)
{
    callers *all = node->callers;
    node->finished = true;
    all->unfinished--;
    if (all->handler.finished)
        all->handler.finished(all->handler.context, node, trouble);
    g_clear_pointer(&node->link, stream_close);
}

static void give_up(uv_timer_t *timer)
{
    callers *all = timer->data;
    g_hash_table_remove_all(all->expected);
    EACH_CALLER (node, all)
        if (!node->finished)
            finish(node, node->link ? "the node has stopped answering" : "the node did not connect to this host");
}

static void restart_silence(callers *all)
{
    if (all->silence_ms > 0 && !all->paused)
        uv_timer_start(&all->silence, give_up, all->silence_ms, 0);
    else
        uv_timer_stop(&all->silence);
}

void callers_limit_silence(callers *all, uint64_t milliseconds)
{
    all->silence_ms = milliseconds;
    uv_update_time(&all->loop);
    restart_silence(all);
}

static bool is_stranger(const struct caller_node *node)
{
    return node->share == NULL;
}

static struct caller_node *welcome(callers *all, stream *link, const Greeting *greeting)
{
    g_autofree char *key = greeting ? node_key(greeting->key->component, greeting->key->node) : NULL;
    struct caller_node *node = key ? g_hash_table_lookup(all->expected, key) : NULL;
    if (!node) {
        stream_close(link);
        return NULL;
    }
    g_hash_table_remove(all->expected, key);
    node->link = link;
    stream_set_context(link, node);
    stream_pause(link, all->paused);
    return node;
}

static void receive(void *context, stream *link, const Frame *frame)
{
    struct caller_node *node = context;
    callers *all = node->callers;
    if (is_stranger(node) && !(node = welcome(all, link, frame->greeting)))
        return;
    if (frame->end && !node->said_end) {
        node->said_end = true;
        node->trouble = g_strdup(frame->end->error);
    }
    restart_silence(all);
    all->handler.receive(all->handler.context, node, frame);
}

static void drained(void *context, stream *link G_GNUC_UNUSED)
{
    struct caller_node *node = context;
    const struct callers_handler *handler = &node->callers->handler;
    if (handler->drained)
        handler->drained(handler->context, node);
}

static void ended(void *context, stream *link, const GError *why)
{
    struct caller_node *node = context;
    if (is_stranger(node))
        stream_close(link);
    else if (node->said_end)
        finish(node, node->trouble);
    else
        finish(node, why ? why->message : "the connection to the node was lost");
}

callers *callers_new(const client *link, struct callers_handler handler, GError **err)
{
    g_autoptr(callers) all = g_new0(callers, 1);
    signal(SIGPIPE, SIG_IGN);
    uv_loop_init(&all->loop);
    uv_timer_init(&all->loop, &all->silence);
    all->silence.data = all;
    all->handler = handler;
    all->stranger.callers = all;
    all->expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    const struct conf *conf = client_conf(link);
    all->listener = stream_listen(&all->loop, conf->emulate_nodes ? "127.0.0.1" : NULL, conf->launch.srun_ports.first,
                                  conf->launch.srun_ports.last,
                                  (struct stream_handler){receive, drained, ended, &all->stranger}, err);
    return all->listener ? g_steal_pointer(&all) : NULL;
}

static void close_handle(uv_handle_t *handle, void *context G_GNUC_UNUSED)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void callers_free(callers *all)
{
    EACH_CALLER (node, all) {
        g_clear_pointer(&node->link, stream_close);
        g_free(node->trouble);
    }
    g_clear_pointer(&all->listener, stream_listener_close);
    uv_walk(&all->loop, close_handle, NULL);
    uv_run(&all->loop, UV_RUN_DEFAULT);
    uv_loop_close(&all->loop);
    g_hash_table_unref(all->expected);
    g_free(all->nodes);
    g_free(all);
}

StreamSetup *callers_setup(callers *all, StreamSetup__Purpose purpose, arena *pool)
{
    StreamSetup *setup = PB_NEW(pool, stream_setup);
    setup->purpose = purpose;
    setup->endpoint = stream_listener_endpoint(all->listener);
    return setup;
}

void callers_expect(callers *all, const StepPage *step)
{
    descriptors_raise_limit(); /* each node takes one */
    for (size_t i = 0; i < step->n_steps; i++)
        all->unfinished += step->steps[i]->n_shares;
    all->nodes = g_new0(struct caller_node, all->unfinished);
    for (size_t i = 0; i < step->n_steps; i++) {
        const StepView *view = step->steps[i];
        for (size_t j = 0; j < view->n_shares; j++) {
            struct caller_node *node = &all->nodes[all->count++];
            *node = (struct caller_node){all, i, view->shares[j]};
            g_hash_table_insert(all->expected, node_key(view->component, node->share->node), node);
        }
    }
}

const StepPage *callers_summon(callers *all, client *link, const char *cluster, JobRef *step, StreamSetup *setup,
                               arena *pool, GError **err)
{
    StepCall request = STEP_CALL__INIT;
    request.step = step;
    request.stream = pb_pack_in(pool, setup);
    const StepPage *page = client_call(link, pool, (struct call){VERB__STEP_CALL, cluster, &request}, err);
    if (page) {
        callers_expect(all, page);
        callers_limit_silence(all, client_conf(link)->message_timeout * 1000ULL);
    }
    return page;
}

void callers_run(callers *all)
{
    while (all->unfinished > 0)
        uv_run(&all->loop, UV_RUN_ONCE);
}

void callers_send(callers *all, const Frame *frame)
{
    EACH_CALLER (node, all)
        if (node->link && !node->said_end)
            stream_send(node->link, frame);
}

void callers_pause(callers *all, bool paused)
{
    if (all->paused == paused)
        return;
    all->paused = paused;
    restart_silence(all);
    EACH_CALLER (node, all)
        if (node->link)
            stream_pause(node->link, paused);
}

bool callers_all_called(const callers *all)
{
    return g_hash_table_size(all->expected) == 0;
}
