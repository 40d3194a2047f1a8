#include "noded/agent/pretend.h"

#include <signal.h>
#include <string.h>

#include "common/base/each.h"
#include "common/text/number.h"

#define RESULTS_PER_MESSAGE 500
#define SLEEP "\nsleep "

struct pretend_steps {
    uv_prepare_t sender; /* as in step_table.c */
    const struct agent *agent;
    GHashTable *nodes; /* name to a GPtrArray of struct pretend_step */
    StepResults unsent;
    arena *pool; /* of those */
};

/* A step that seems to run. */
struct pretend_step {
    uv_timer_t timer;
    struct pretend_steps *pretend;
    StepKey key; /* its node is a key of the table */
    uint64_t began_ms;
    StepResult result;
};

static void step_free(void *step)
{
    uv_close(step, (uv_close_cb)g_free);
}

struct pretend_steps *pretend_new(const struct agent *agent)
{
    struct pretend_steps *pretend = g_new(struct pretend_steps, 1);
    *pretend = (struct pretend_steps){.agent = agent, .unsent = STEP_RESULTS__INIT, .pool = arena_new()};
    pretend->nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    uv_prepare_init(agent->loop, &pretend->sender);
    return pretend;
}

void pretend_free(struct pretend_steps *pretend)
{
    g_hash_table_unref(pretend->nodes);
    arena_free(pretend->pool);
    uv_close((uv_handle_t *)&pretend->sender, (uv_close_cb)g_free);
}

static GPtrArray *steps_on(const struct pretend_steps *pretend, const char *node)
{
    GPtrArray *steps = g_hash_table_lookup(pretend->nodes, node);
    if (!steps) {
        steps = g_ptr_array_new_with_free_func(step_free);
        g_hash_table_insert(pretend->nodes, g_strdup(node), steps);
    }
    return steps;
}

static struct pretend_step *find(const struct pretend_steps *pretend, const StepKey *key)
{
    const GPtrArray *steps = steps_on(pretend, key->node);
    EACH_ITEM (struct pretend_step, step, steps)
        if (step->key.serial == key->serial && step->key.run == key->run && step->key.step == key->step &&
            step->key.component == key->component)
            return step;
    return NULL;
}

static struct pretend_step *begin(struct pretend_steps *pretend, const StepKey *key)
{
    struct pretend_step *step = g_new(struct pretend_step, 1);
    *step = (struct pretend_step){
        .pretend = pretend, .key = *key, .began_ms = uv_now(pretend->agent->loop), .result = STEP_RESULT__INIT};
    uv_timer_init(pretend->agent->loop, &step->timer);
    g_ptr_array_add(steps_on(pretend, key->node), step);
    g_hash_table_lookup_extended(pretend->nodes, key->node, (void **)&step->key.node, NULL);
    return step;
}

static void send_results(uv_prepare_t *sender)
{
    struct pretend_steps *pretend = (struct pretend_steps *)sender;
    agent_tell(pretend->agent, VERB__STEP_RESULTS, &pretend->unsent);
    step_results__init(&pretend->unsent);
    arena_free(pretend->pool);
    pretend->pool = arena_new();
    uv_prepare_stop(sender);
}

static void report(const struct pretend_step *step)
{
    struct pretend_steps *pretend = step->pretend;
    StepResult *result = arena_copy(pretend->pool, &step->result, sizeof *result);
    result->key = arena_copy(pretend->pool, &step->key, sizeof step->key);
    PB_ADD(pretend->pool, &pretend->unsent, results, result);
    uv_prepare_start(&pretend->sender, send_results);
    if (pretend->unsent.n_results == RESULTS_PER_MESSAGE)
        send_results(&pretend->sender);
}

static bool has_ended(const struct pretend_step *step)
{
    return step->result.has_elapsed_ms;
}

static void finish(uv_timer_t *timer)
{
    struct pretend_step *step = (struct pretend_step *)timer;
    uv_timer_stop(timer);
    PB_SET(&step->result, elapsed_ms, uv_now(timer->loop) - step->began_ms);
    report(step);
}

static uint64_t seconds_of_sleep(const Launch *launch, arena *pool)
{
    const Payload *payload = pb_unpack_lenient(pool, &payload__descriptor, launch->payload, NULL);
    if (!payload || payload->script.len == 0)
        return 0;
    g_autofree char *script = g_strchomp(g_strndup((const char *)payload->script.data, payload->script.len));
    const char *line = strrchr(script, '\n');
    const char *number = line && g_str_has_prefix(line, SLEEP) ? line + strlen(SLEEP) : "";
    uint64_t seconds = 0;
    return number_scan(&number, &seconds) ? MIN(seconds, UINT32_MAX) : 0;
}

void pretend_launch(struct pretend_steps *pretend, const Launch *launch, arena *pool)
{
    if (find(pretend, launch->key))
        return;
    struct pretend_step *step = begin(pretend, launch->key);
    if (step->key.step == SPECIAL_STEP__BATCH) {
        uv_timer_start(&step->timer, finish, seconds_of_sleep(launch, pool) * 1000, 0);
    } else if (step->key.step != SPECIAL_STEP__EXTERN) {
        step->result.launch_error = "the node only pretends to run jobs";
        finish(&step->timer);
    }
}

void pretend_end(struct pretend_steps *pretend, const StepKey *key)
{
    struct pretend_step *step = find(pretend, key);
    if (!step)
        step = begin(pretend, key);
    if (has_ended(step))
        return;
    if (key->step == SPECIAL_STEP__BATCH)
        PB_SET(&step->result, exit_signal, SIGTERM);
    finish(&step->timer);
}

void pretend_forget(struct pretend_steps *pretend, const StepKey *key)
{
    struct pretend_step *step = find(pretend, key);
    if (step && has_ended(step))
        g_ptr_array_remove_fast(steps_on(pretend, key->node), step);
}

void pretend_list(struct pretend_steps *pretend, const char *node, NodeHello *hello, arena *pool)
{
    const GPtrArray *steps = steps_on(pretend, node);
    EACH_ITEM (struct pretend_step, step, steps) {
        PB_ADD(pool, hello, held, &step->key);
        if (has_ended(step))
            report(step);
    }
}
