#include "cluster/shell/job_submit.h"

#include "common/base/failure.h"
#include "common/conf/scripts.h"
#include "common/daemon/log.h"

struct hearing {
    interpreter *script;
    GBytes *packed;
    int64_t too_late; /* by the monotonic clock */
    arena *pool;
    const char *key;
    ScreenAnswer answer;
};

struct screener {
    uv_async_t bell;
    struct screener_listener listener;
    interpreter *script;
    GThreadPool *worker; /* NULL until the first question */
    GAsyncQueue *done;
    int stopping;
};

static void hearing_free(void *memory)
{
    struct hearing *hearing = memory;
    interpreter_unref(hearing->script);
    g_bytes_unref(hearing->packed);
    arena_free(hearing->pool);
}

static Ruling *hear_case(const screener *desk, const struct hearing *hearing, ScreenQuestion alone, ScreenCase *matter)
{
    g_autoptr(GError) err = NULL;
    Ruling *ruling = NULL;
    alone.n_cases = 1;
    alone.cases = &matter;
    if (g_atomic_int_get(&desk->stopping) || g_get_monotonic_time() > hearing->too_late)
        error_set(&err, ERR__RATE_LIMIT, SUBMIT_SCRIPT_NAME " is too slow to keep up");
    else if (!(ruling = interpreter_rule(hearing->script, &alone, hearing->pool, &err)))
        log_error("refusing a request of %s: %s", alone.caller->user, err->message);
    if (!ruling) {
        ruling = PB_NEW(hearing->pool, ruling);
        ruling->refusal = failure_of(err, hearing->pool);
    }
    ruling->id = matter->id;
    return ruling;
}

static int by_id(const void *left, const void *right)
{
    uint32_t one = (*(Ruling *const *)left)->id, other = (*(Ruling *const *)right)->id;
    return (one > other) - (one < other);
}

static void hear(void *work, void *context)
{
    screener *desk = context;
    struct hearing *hearing = work;
    const ScreenQuestion *question =
        pb_unpack(hearing->pool, &screen_question__descriptor, pb_bytes(hearing->packed), NULL);
    hearing->key = question->key;
    for (size_t i = 0; i < question->n_cases; i++)
        PB_ADD(hearing->pool, &hearing->answer, rulings, hear_case(desk, hearing, *question, question->cases[i]));
    qsort(hearing->answer.rulings, hearing->answer.n_rulings, sizeof(Ruling *), by_id);
    g_async_queue_push(desk->done, hearing);
    uv_async_send(&desk->bell);
}

static void on_bell(uv_async_t *bell)
{
    const screener *desk = (screener *)bell;
    for (struct hearing *hearing; (hearing = g_async_queue_try_pop(desk->done)); hearing_free(hearing))
        desk->listener.answered(desk->listener.context, hearing->key, &hearing->answer);
    desk->listener.drained(desk->listener.context);
}

screener *screener_new(uv_loop_t *loop, struct screener_listener listener)
{
    screener *desk = g_new(screener, 1);
    *desk = (screener){.listener = listener, .done = g_async_queue_new_full(hearing_free)};
    uv_async_init(loop, &desk->bell, on_bell);
    return desk;
}

void screener_use(screener *desk, interpreter *script)
{
    g_clear_pointer(&desk->script, interpreter_unref);
    desk->script = script;
}

void screener_ask(screener *desk, GBytes *question, int64_t patience_ms)
{
    arena *pool = arena_new();
    struct hearing *hearing = ARENA_NEW(pool, struct hearing, 1);
    *hearing = (struct hearing){interpreter_ref(desk->script), question,
                                g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND, pool,
                                .answer = SCREEN_ANSWER__INIT};
    /* Exclusive, because skerry-lua ends with the thread that started it. */
    if (!desk->worker)
        desk->worker = g_thread_pool_new(hear, desk, 1, true, NULL);
    g_thread_pool_push(desk->worker, hearing, NULL);
}

void screener_free(screener *desk)
{
    g_atomic_int_set(&desk->stopping, true);
    if (desk->worker)
        g_thread_pool_free(desk->worker, false, true);
    g_async_queue_unref(desk->done);
    screener_use(desk, NULL);
    uv_close((uv_handle_t *)&desk->bell, (uv_close_cb)g_free);
}
