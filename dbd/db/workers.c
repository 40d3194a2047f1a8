/* Tasks go to the threads through one queue, and come back to the loop through another. */
#include "dbd/db/workers.h"

#include "common/base/each.h"

struct db_workers {
    struct db_settings settings;
    enum db_access access;
    GPtrArray *threads;
    GAsyncQueue *waiting;
    GAsyncQueue *finished;
    uv_async_t wakeup;
    bool stopped;
};

struct queued_task {
    struct db_task task;
    GError *failure;
};

/* A thread that takes this from the queue ends. */
static struct queued_task stop_marker;

static void *run_tasks(void *data)
{
    db_workers *workers = data;
    g_autoptr(db) conn = db_new(&workers->settings);

    for (struct queued_task *queued; (queued = g_async_queue_pop(workers->waiting)) != &stop_marker;) {
        if (db_begin(conn, workers->access, &queued->failure))
            db_finish(conn, queued->task.run(queued->task.context, conn, &queued->failure), &queued->failure);
        g_async_queue_push(workers->finished, queued);
        uv_async_send(&workers->wakeup);
    }
    return NULL;
}

static void finish(struct queued_task *queued)
{
    queued->task.done(queued->task.context, queued->failure);
    g_clear_error(&queued->failure);
    g_free(queued);
}

static void abandon(struct queued_task *queued)
{
    error_set(&queued->failure, ERR__UNREACHABLE, "skerry-dbd is stopping");
    finish(queued);
}

static void finish_all(uv_async_t *wakeup)
{
    db_workers *workers = wakeup->data;

    for (struct queued_task *queued; (queued = g_async_queue_try_pop(workers->finished));)
        finish(queued);
}

db_workers *db_workers_open(uv_loop_t *loop, const struct db_settings *settings, enum db_access access,
                            unsigned threads)
{
    db_workers *workers = g_new(db_workers, 1);

    *workers = (db_workers){*settings, access, g_ptr_array_new(), g_async_queue_new(), g_async_queue_new()};
    workers->settings.exclusive = access == DB_WRITE;
    uv_async_init(loop, &workers->wakeup, finish_all);
    workers->wakeup.data = workers;
    while (workers->threads->len < threads)
        g_ptr_array_add(workers->threads, g_thread_new("database", run_tasks, workers));
    return workers;
}

void db_workers_stop(db_workers *workers)
{
    workers->stopped = true;
    for (unsigned i = 0; i < workers->threads->len; i++)
        g_async_queue_push_front(workers->waiting, &stop_marker);
    EACH_ITEM (GThread, thread, workers->threads)
        g_thread_join(thread);
    finish_all(&workers->wakeup);
    for (struct queued_task *queued; (queued = g_async_queue_try_pop(workers->waiting));)
        abandon(queued);
}

static void free_workers(uv_handle_t *wakeup)
{
    db_workers *workers = wakeup->data;

    g_ptr_array_unref(workers->threads);
    g_async_queue_unref(workers->waiting);
    g_async_queue_unref(workers->finished);
    g_free(workers);
}

void db_workers_close(db_workers *workers)
{
    uv_close((uv_handle_t *)&workers->wakeup, free_workers);
}

void db_workers_submit(db_workers *workers, struct db_task task)
{
    struct queued_task *queued = g_new0(struct queued_task, 1);

    queued->task = task;
    if (workers->stopped)
        abandon(queued);
    else
        g_async_queue_push(workers->waiting, queued);
}
