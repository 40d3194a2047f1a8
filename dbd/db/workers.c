/* Tasks go to the threads through one queue, and come back to the loop through another. A thread takes the oldest task
 * whose user has not had their share. */
#include "dbd/db/workers.h"

#include "common/base/each.h"

struct db_workers {
    struct db_settings settings;
    enum db_access access;
    GPtrArray *threads; /* of struct worker */
    GAsyncQueue *finished;
    uv_async_t wakeup;

    GMutex lock;
    GCond changed;
    GQueue waiting;
    GPtrArray *running; /* the user of each task that a thread has */
    unsigned thread_count;
    bool stopped; /* only the loop's thread changes it */
};

struct worker {
    db_workers *workers;
    db *conn;
    GThread *thread;
};

struct queued_task {
    struct db_task task;
    GError *failure;
};

/* A user may have no more threads than are left for the others: half of them, a second user half of the rest, and so
 * on.
 */
static bool may_start(const db_workers *workers, const char *user)
{
    unsigned taken = 0;

    for (unsigned i = 0; user && i < workers->running->len; i++)
        taken += workers->running->pdata[i] == user;
    return taken < workers->thread_count - workers->running->len;
}

/* Waits for one. NULL once the workers have been stopped. */
static struct queued_task *take_task(db_workers *workers)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&workers->lock);

    for (; !workers->stopped; g_cond_wait(&workers->changed, &workers->lock)) {
        for (GList *link = workers->waiting.head; link; link = link->next) {
            struct queued_task *queued = link->data;

            if (!may_start(workers, queued->task.user))
                continue;
            g_queue_delete_link(&workers->waiting, link);
            g_ptr_array_add(workers->running, (void *)queued->task.user);
            return queued;
        }
    }
    return NULL;
}

static void hand_back(db_workers *workers, struct queued_task *queued)
{
    g_mutex_lock(&workers->lock);
    g_ptr_array_remove_fast(workers->running, (void *)queued->task.user);
    if (workers->waiting.length > 0)
        g_cond_broadcast(&workers->changed);
    g_mutex_unlock(&workers->lock);
    g_async_queue_push(workers->finished, queued);
    uv_async_send(&workers->wakeup);
}

static void *run_tasks(void *data)
{
    db_workers *workers = ((struct worker *)data)->workers;
    db *conn = ((struct worker *)data)->conn;

    for (struct queued_task *queued; (queued = take_task(workers));) {
        if (db_begin(conn, workers->access, &queued->failure))
            db_finish(conn, queued->task.run(queued->task.context, conn, &queued->failure), &queued->failure);
        hand_back(workers, queued);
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

static struct worker *worker_start(db_workers *workers)
{
    struct worker *worker = g_new(struct worker, 1);

    *worker = (struct worker){workers, db_new(&workers->settings)};
    worker->thread = g_thread_new("database", run_tasks, worker);
    return worker;
}

static void worker_end(struct worker *worker)
{
    if (worker->workers->access == DB_READ)
        db_interrupt(worker->conn);
    g_thread_join(worker->thread);
    db_free(worker->conn);
    g_free(worker);
}

db_workers *db_workers_open(uv_loop_t *loop, const struct db_settings *settings, enum db_access access,
                            unsigned threads)
{
    db_workers *workers = g_new(db_workers, 1);

    *workers = (db_workers){*settings,
                            access,
                            g_ptr_array_new(),
                            g_async_queue_new(),
                            .running = g_ptr_array_new(),
                            .thread_count = threads};
    g_mutex_init(&workers->lock);
    g_cond_init(&workers->changed);
    workers->settings.exclusive = access == DB_WRITE;
    uv_async_init(loop, &workers->wakeup, finish_all);
    workers->wakeup.data = workers;
    while (workers->threads->len < threads)
        g_ptr_array_add(workers->threads, worker_start(workers));
    return workers;
}

void db_workers_stop(db_workers *workers)
{
    g_mutex_lock(&workers->lock);
    workers->stopped = true;
    g_cond_broadcast(&workers->changed);
    g_mutex_unlock(&workers->lock);
    EACH_ITEM (struct worker, worker, workers->threads)
        worker_end(worker);
    finish_all(&workers->wakeup);
    for (struct queued_task *queued; (queued = g_queue_pop_head(&workers->waiting));)
        abandon(queued);
}

static void free_workers(uv_handle_t *wakeup)
{
    db_workers *workers = wakeup->data;

    g_ptr_array_unref(workers->threads);
    g_ptr_array_unref(workers->running);
    g_cond_clear(&workers->changed);
    g_mutex_clear(&workers->lock);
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
    if (workers->stopped) {
        abandon(queued);
        return;
    }
    g_mutex_lock(&workers->lock);
    g_queue_push_tail(&workers->waiting, queued);
    g_cond_signal(&workers->changed);
    g_mutex_unlock(&workers->lock);
}
