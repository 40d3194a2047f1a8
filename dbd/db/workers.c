/* Tasks go to the threads through one queue, and come back to the loop through another. */
#include "dbd/db/workers.h"

#include "common/base/each.h"

struct lane {
    struct db_settings settings;
    enum db_access access;
    GPtrArray *threads;
    GAsyncQueue *waiting;
    GAsyncQueue *finished;
    uv_async_t wakeup;
    bool stopped;
};

struct ticket {
    struct task task;
    GError *failure;
};

/* A thread that takes this from the queue ends. */
static struct ticket last_ticket;

static void *run_tasks(void *data)
{
    lane *work = data;
    g_autoptr(db) link = db_new(&work->settings);

    for (struct ticket *ticket; (ticket = g_async_queue_pop(work->waiting)) != &last_ticket;) {
        if (db_begin(link, work->access, &ticket->failure))
            db_finish(link, ticket->task.run(ticket->task.context, link, &ticket->failure), &ticket->failure);
        g_async_queue_push(work->finished, ticket);
        uv_async_send(&work->wakeup);
    }
    return NULL;
}

static void finish(struct ticket *ticket)
{
    ticket->task.done(ticket->task.context, ticket->failure);
    g_clear_error(&ticket->failure);
    g_free(ticket);
}

static void abandon(struct ticket *ticket)
{
    error_set(&ticket->failure, ERR__UNREACHABLE, "skerry-dbd is stopping");
    finish(ticket);
}

static void finish_all(uv_async_t *wakeup)
{
    lane *work = wakeup->data;

    for (struct ticket *ticket; (ticket = g_async_queue_try_pop(work->finished));)
        finish(ticket);
}

lane *lane_open(uv_loop_t *loop, const struct db_settings *settings, enum db_access access, unsigned threads)
{
    lane *work = g_new(lane, 1);

    *work = (lane){*settings, access, g_ptr_array_new(), g_async_queue_new(), g_async_queue_new()};
    work->settings.exclusive = access == DB_WRITE;
    uv_async_init(loop, &work->wakeup, finish_all);
    work->wakeup.data = work;
    while (work->threads->len < threads)
        g_ptr_array_add(work->threads, g_thread_new("database", run_tasks, work));
    return work;
}

void lane_stop(lane *work)
{
    work->stopped = true;
    for (unsigned i = 0; i < work->threads->len; i++)
        g_async_queue_push_front(work->waiting, &last_ticket);
    EACH_ITEM (GThread, thread, work->threads)
        g_thread_join(thread);
    finish_all(&work->wakeup);
    for (struct ticket *ticket; (ticket = g_async_queue_try_pop(work->waiting));)
        abandon(ticket);
}

static void free_lane(uv_handle_t *wakeup)
{
    lane *work = wakeup->data;

    g_ptr_array_unref(work->threads);
    g_async_queue_unref(work->waiting);
    g_async_queue_unref(work->finished);
    g_free(work);
}

void lane_close(lane *work)
{
    uv_close((uv_handle_t *)&work->wakeup, free_lane);
}

void lane_submit(lane *work, struct task task)
{
    struct ticket *ticket = g_new0(struct ticket, 1);

    ticket->task = task;
    if (work->stopped)
        abandon(ticket);
    else
        g_async_queue_push(work->waiting, ticket);
}
