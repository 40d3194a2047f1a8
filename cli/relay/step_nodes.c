#include "cli/relay/step_nodes.h"

#include <signal.h>

#include "common/base/descriptors.h"
#include "common/conf/conf.h"

static char *node_key(uint32_t component, const char *node)
{
    return g_strdup_printf("%u %s", component, node);
}

static void finish(struct step_node *node, const char *error_text)
{
    step_nodes *all = node->step_nodes;
    node->finished = true;
    all->unfinished--;
    if (all->handler.finished)
        all->handler.finished(all->handler.context, node, error_text);
    g_clear_pointer(&node->link, stream_close);
}

static void give_up(uv_timer_t *timer)
{
    step_nodes *all = timer->data;
    g_hash_table_remove_all(all->expected);
    EACH_STEP_NODE (node, all)
        if (!node->finished)
            finish(node, node->link ? "the node has stopped answering" : "the node did not connect to this host");
}

static void restart_silence(step_nodes *all)
{
    if (all->silence_ms > 0 && !all->paused)
        uv_timer_start(&all->silence, give_up, all->silence_ms, 0);
    else
        uv_timer_stop(&all->silence);
}

void step_nodes_limit_silence(step_nodes *all, uint64_t milliseconds)
{
    all->silence_ms = milliseconds;
    uv_update_time(&all->loop);
    restart_silence(all);
}

static bool is_unidentified(const struct step_node *node)
{
    return node->share == NULL;
}

static struct step_node *identify(step_nodes *all, stream *link, const Greeting *greeting)
{
    g_autofree char *key = greeting ? node_key(greeting->key->component, greeting->key->node) : NULL;
    struct step_node *node = key ? g_hash_table_lookup(all->expected, key) : NULL;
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
    struct step_node *node = context;
    step_nodes *all = node->step_nodes;
    if (is_unidentified(node) && !(node = identify(all, link, frame->greeting)))
        return;
    if (frame->end && !node->sent_end) {
        node->sent_end = true;
        node->error_text = g_strdup(frame->end->error);
    }
    restart_silence(all);
    all->handler.receive(all->handler.context, node, frame);
}

static void drained(void *context, stream *link G_GNUC_UNUSED)
{
    struct step_node *node = context;
    const struct step_nodes_handler *handler = &node->step_nodes->handler;
    if (handler->drained)
        handler->drained(handler->context, node);
}

static void ended(void *context, stream *link, const GError *why)
{
    struct step_node *node = context;
    if (is_unidentified(node))
        stream_close(link);
    else if (node->sent_end)
        finish(node, node->error_text);
    else
        finish(node, why ? why->message : "the connection to the node was lost");
}

step_nodes *step_nodes_new(const client *link, struct step_nodes_handler handler, GError **err)
{
    g_autoptr(step_nodes) all = g_new0(step_nodes, 1);
    signal(SIGPIPE, SIG_IGN);
    uv_loop_init(&all->loop);
    uv_timer_init(&all->loop, &all->silence);
    all->silence.data = all;
    all->handler = handler;
    all->unidentified.step_nodes = all;
    all->expected = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    const struct conf *conf = client_conf(link);
    all->listener = stream_listen(&all->loop, conf->emulate_nodes ? "127.0.0.1" : NULL, conf->launch.srun_ports.first,
                                  conf->launch.srun_ports.last,
                                  (struct stream_handler){receive, drained, ended, &all->unidentified}, err);
    return all->listener ? g_steal_pointer(&all) : NULL;
}

static void close_handle(uv_handle_t *handle, void *context G_GNUC_UNUSED)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

void step_nodes_free(step_nodes *all)
{
    EACH_STEP_NODE (node, all) {
        g_clear_pointer(&node->link, stream_close);
        g_free(node->error_text);
    }
    g_clear_pointer(&all->listener, stream_listener_close);
    uv_walk(&all->loop, close_handle, NULL);
    uv_run(&all->loop, UV_RUN_DEFAULT);
    uv_loop_close(&all->loop);
    g_hash_table_unref(all->expected);
    g_free(all->nodes);
    g_free(all);
}

StreamSetup *step_nodes_setup(step_nodes *all, StreamSetup__Purpose purpose, arena *pool)
{
    StreamSetup *setup = PB_NEW(pool, stream_setup);
    setup->purpose = purpose;
    setup->endpoint = stream_listener_endpoint(all->listener);
    return setup;
}

void step_nodes_expect(step_nodes *all, const StepPage *step)
{
    descriptors_raise_limit(); /* each node takes one */
    for (size_t i = 0; i < step->n_steps; i++)
        all->unfinished += step->steps[i]->n_shares;
    all->nodes = g_new0(struct step_node, all->unfinished);
    for (size_t i = 0; i < step->n_steps; i++) {
        const StepView *view = step->steps[i];
        for (size_t j = 0; j < view->n_shares; j++) {
            struct step_node *node = &all->nodes[all->count++];
            *node = (struct step_node){all, i, view->shares[j]};
            g_hash_table_insert(all->expected, node_key(view->component, node->share->node), node);
        }
    }
}

const StepPage *step_nodes_attach(step_nodes *all, client *link, const char *cluster, JobRef *step, StreamSetup *setup,
                                  arena *pool, GError **err)
{
    StepCall request = STEP_CALL__INIT;
    request.step = step;
    request.stream = pb_pack_in(pool, setup);
    const StepPage *page = client_call(link, pool, (struct call){VERB__STEP_CALL, cluster, &request}, err);
    if (page) {
        step_nodes_expect(all, page);
        step_nodes_limit_silence(all, client_conf(link)->message_timeout * 1000ULL);
    }
    return page;
}

void step_nodes_run(step_nodes *all)
{
    while (all->unfinished > 0)
        uv_run(&all->loop, UV_RUN_ONCE);
}

void step_nodes_send(step_nodes *all, const Frame *frame)
{
    EACH_STEP_NODE (node, all)
        if (node->link && !node->sent_end)
            stream_send(node->link, frame);
}

void step_nodes_pause(step_nodes *all, bool paused)
{
    if (all->paused == paused)
        return;
    all->paused = paused;
    restart_silence(all);
    EACH_STEP_NODE (node, all)
        if (node->link)
            stream_pause(node->link, paused);
}

bool step_nodes_all_connected(const step_nodes *all)
{
    return g_hash_table_size(all->expected) == 0;
}
