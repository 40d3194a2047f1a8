#include "noded/agent/pretend.h"

#include <signal.h>
#include <string.h>

#include "common/base/each.h"
#include "common/text/number.h"

#define RESULTS_PER_MESSAGE 500
#define SLEEP "\nsleep "

struct pretence {
    uv_prepare_t sender; /* as the roll's */
    const struct agent *agent;
    GHashTable *nodes; /* name to a GPtrArray of struct act */
    StepResults unsent;
    arena *pool; /* of those */
};

/* A step that seems to run. */
struct act {
    uv_timer_t timer;
    struct pretence *pretence;
    StepKey key; /* its node is interned */
    uint64_t began_ms;
    StepResult result;
};

static void act_free(void *act)
{
    uv_close(act, (uv_close_cb)g_free);
}

struct pretence *pretence_new(const struct agent *agent)
{
    struct pretence *pretence = g_new(struct pretence, 1);
    *pretence = (struct pretence){.agent = agent, .unsent = STEP_RESULTS__INIT, .pool = arena_new()};
    pretence->nodes = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    uv_prepare_init(agent->loop, &pretence->sender);
    return pretence;
}

void pretence_free(struct pretence *pretence)
{
    g_hash_table_unref(pretence->nodes);
    arena_free(pretence->pool);
    uv_close((uv_handle_t *)&pretence->sender, (uv_close_cb)g_free);
}

static GPtrArray *acts_on(const struct pretence *pretence, const char *node)
{
    GPtrArray *acts = g_hash_table_lookup(pretence->nodes, node);
    if (!acts) {
        acts = g_ptr_array_new_with_free_func(act_free);
        g_hash_table_insert(pretence->nodes, (char *)g_intern_string(node), acts);
    }
    return acts;
}

static struct act *find(const struct pretence *pretence, const StepKey *key)
{
    const GPtrArray *acts = acts_on(pretence, key->node);
    EACH_ITEM (struct act, act, acts)
        if (act->key.serial == key->serial && act->key.run == key->run && act->key.step == key->step &&
            act->key.component == key->component)
            return act;
    return NULL;
}

static struct act *begin(struct pretence *pretence, const StepKey *key)
{
    struct act *act = g_new(struct act, 1);
    *act = (struct act){
        .pretence = pretence, .key = *key, .began_ms = uv_now(pretence->agent->loop), .result = STEP_RESULT__INIT};
    act->key.node = g_intern_string(key->node);
    uv_timer_init(pretence->agent->loop, &act->timer);
    g_ptr_array_add(acts_on(pretence, key->node), act);
    return act;
}

static void send_results(uv_prepare_t *sender)
{
    struct pretence *pretence = (struct pretence *)sender;
    agent_tell(pretence->agent, VERB__STEP_RESULTS, &pretence->unsent);
    step_results__init(&pretence->unsent);
    arena_free(pretence->pool);
    pretence->pool = arena_new();
    uv_prepare_stop(sender);
}

static void report(const struct act *act)
{
    struct pretence *pretence = act->pretence;
    StepResult *result = arena_copy(pretence->pool, &act->result, sizeof *result);
    result->key = arena_copy(pretence->pool, &act->key, sizeof act->key);
    PB_ADD(pretence->pool, &pretence->unsent, results, result);
    uv_prepare_start(&pretence->sender, send_results);
    if (pretence->unsent.n_results == RESULTS_PER_MESSAGE)
        send_results(&pretence->sender);
}

static bool has_ended(const struct act *act)
{
    return act->result.has_elapsed_ms;
}

static void conclude(uv_timer_t *timer)
{
    struct act *act = (struct act *)timer;
    uv_timer_stop(timer);
    PB_SET(&act->result, elapsed_ms, uv_now(timer->loop) - act->began_ms);
    report(act);
}

static uint64_t seconds_of_sleep(const Launch *launch, arena *pool)
{
    const Payload *payload = pb_unpack(pool, &payload__descriptor, launch->payload, NULL);
    if (!payload || payload->script.len == 0)
        return 0;
    g_autofree char *script = g_strchomp(g_strndup((const char *)payload->script.data, payload->script.len));
    const char *line = strrchr(script, '\n');
    const char *number = line && g_str_has_prefix(line, SLEEP) ? line + strlen(SLEEP) : "";
    uint64_t seconds = 0;
    return number_scan(&number, &seconds) ? MIN(seconds, UINT32_MAX) : 0;
}

void pretence_launch(struct pretence *pretence, const Launch *launch, arena *pool)
{
    if (find(pretence, launch->key))
        return;
    struct act *act = begin(pretence, launch->key);
    if (act->key.step == SPECIAL_STEP__BATCH) {
        uv_timer_start(&act->timer, conclude, seconds_of_sleep(launch, pool) * 1000, 0);
    } else if (act->key.step != SPECIAL_STEP__EXTERN) {
        act->result.launch_error = "the node only pretends to run jobs";
        conclude(&act->timer);
    }
}

void pretence_end(struct pretence *pretence, const StepKey *key)
{
    struct act *act = find(pretence, key);
    if (!act)
        act = begin(pretence, key);
    if (has_ended(act))
        return;
    if (key->step == SPECIAL_STEP__BATCH)
        PB_SET(&act->result, exit_signal, SIGTERM);
    conclude(&act->timer);
}

void pretence_forget(struct pretence *pretence, const StepKey *key)
{
    struct act *act = find(pretence, key);
    if (act && has_ended(act))
        g_ptr_array_remove_fast(acts_on(pretence, key->node), act);
}

void pretence_list(struct pretence *pretence, const char *node, NodeHello *hello, arena *pool)
{
    const GPtrArray *acts = acts_on(pretence, node);
    EACH_ITEM (struct act, act, acts) {
        PB_ADD(pool, hello, held, &act->key);
        if (has_ended(act))
            report(act);
    }
}
