#include "cluster/shell/job_submit.h"

#include "common/base/envelope.h"
#include "common/conf/scripts.h"
#include "common/daemon/log.h"

struct open_question {
    interpreter *script;
    GBytes *packed;
    int64_t too_late; /* by the monotonic clock */
    arena *pool;
    const char *key;
    JobSubmitAnswer answer;
};

struct lua_thread {
    uv_async_t wakeup;
    struct lua_thread_listener listener;
    interpreter *script;
    GThreadPool *worker; /* NULL until the first question */
    GAsyncQueue *done;
    int stopping;
};

static void open_question_free(void *memory)
{
    struct open_question *open_question = memory;
    interpreter_unref(open_question->script);
    g_bytes_unref(open_question->packed);
    arena_free(open_question->pool);
}

static JobSubmitResult *hear_case(const struct lua_thread *lua_thread, const struct open_question *open_question,
                                  JobSubmitQuestion alone, JobSubmitCase *job_case)
{
    g_autoptr(GError) err = NULL;
    JobSubmitResult *result = NULL;
    alone.n_cases = 1;
    alone.cases = &job_case;
    if (g_atomic_int_get(&lua_thread->stopping) || g_get_monotonic_time() > open_question->too_late)
        error_set(&err, ERR__RATE_LIMIT, SUBMIT_SCRIPT_NAME " is too slow to keep up");
    else if (!(result = interpreter_call(open_question->script, &alone, open_question->pool, &err)))
        log_error("refusing a request of %s: %s", alone.caller->user, err->message);
    if (!result) {
        result = PB_NEW(open_question->pool, job_submit_result);
        result->refusal = failure_of(err, open_question->pool);
    }
    result->id = job_case->id;
    return result;
}

static int by_id(const void *left, const void *right)
{
    uint32_t one = (*(JobSubmitResult *const *)left)->id, other = (*(JobSubmitResult *const *)right)->id;
    return (one > other) - (one < other);
}

static void hear(void *work, void *context)
{
    struct lua_thread *lua_thread = context;
    struct open_question *open_question = work;
    const JobSubmitQuestion *question =
        pb_unpack(open_question->pool, &job_submit_question__descriptor, pb_bytes(open_question->packed), NULL);
    open_question->key = question->key;
    for (size_t i = 0; i < question->n_cases; i++)
        PB_ADD(open_question->pool, &open_question->answer, results,
               hear_case(lua_thread, open_question, *question, question->cases[i]));
    qsort(open_question->answer.results, open_question->answer.n_results, sizeof(JobSubmitResult *), by_id);
    g_async_queue_push(lua_thread->done, open_question);
    uv_async_send(&lua_thread->wakeup);
}

static void on_wakeup(uv_async_t *wakeup)
{
    const struct lua_thread *lua_thread = (struct lua_thread *)wakeup;
    for (struct open_question *open_question; (open_question = g_async_queue_try_pop(lua_thread->done));
         open_question_free(open_question))
        lua_thread->listener.answered(lua_thread->listener.context, open_question->key, &open_question->answer);
    lua_thread->listener.drained(lua_thread->listener.context);
}

struct lua_thread *lua_thread_new(uv_loop_t *loop, struct lua_thread_listener listener)
{
    struct lua_thread *lua_thread = g_new(struct lua_thread, 1);
    *lua_thread = (struct lua_thread){.listener = listener, .done = g_async_queue_new_full(open_question_free)};
    uv_async_init(loop, &lua_thread->wakeup, on_wakeup);
    return lua_thread;
}

void lua_thread_use(struct lua_thread *lua_thread, interpreter *script)
{
    g_clear_pointer(&lua_thread->script, interpreter_unref);
    lua_thread->script = script;
}

void lua_thread_ask(struct lua_thread *lua_thread, GBytes *question, int64_t patience_ms)
{
    arena *pool = arena_new();
    struct open_question *open_question = ARENA_NEW(pool, struct open_question, 1);
    *open_question = (struct open_question){interpreter_ref(lua_thread->script), question,
                                            g_get_monotonic_time() + patience_ms * G_TIME_SPAN_MILLISECOND, pool,
                                            .answer = JOB_SUBMIT_ANSWER__INIT};
    /* Exclusive, because skerry-lua ends with the thread that started it. */
    if (!lua_thread->worker)
        lua_thread->worker = g_thread_pool_new(hear, lua_thread, 1, true, NULL);
    g_thread_pool_push(lua_thread->worker, open_question, NULL);
}

void lua_thread_free(struct lua_thread *lua_thread)
{
    g_atomic_int_set(&lua_thread->stopping, true);
    if (lua_thread->worker)
        g_thread_pool_free(lua_thread->worker, false, true);
    g_async_queue_unref(lua_thread->done);
    lua_thread_use(lua_thread, NULL);
    uv_close((uv_handle_t *)&lua_thread->wakeup, (uv_close_cb)g_free);
}
