#include "cli/relay/background_call.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "cli/command/command.h"

/* The thread and the command each hold a reference. */
struct errand {
    arena *pool;
    struct call call;
    reply_test *is_final;
    int done;
    const void *reply;
    GError *failure;
};

static void clear(void *memory)
{
    errand *task = memory;
    arena_free(task->pool);
    g_clear_error(&task->failure);
    close(task->done);
}

void errand_drop(errand *task)
{
    g_atomic_rc_box_release_full(task, clear);
}

static void *run_errand(void *context)
{
    g_autoptr(errand) task = context;
    client *link = command_open_client(&task->failure);
    if (link) {
        task->reply = client_call_until(link, task->pool, task->call, task->is_final, &task->failure);
        client_close(link);
    }
    eventfd_write(task->done, 1);
    return NULL;
}

GThread *errand_thread(const char *name, GThreadFunc run, void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThread *thread = g_thread_new(name, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

errand *errand_start(struct call call, reply_test *is_final)
{
    errand *task = g_atomic_rc_box_new0(errand);
    task->pool = arena_new();
    task->call = (struct call){call.verb, arena_strdup(task->pool, call.cluster), pb_copy(task->pool, call.request)};
    task->is_final = is_final;
    task->done = eventfd(0, EFD_CLOEXEC);
    g_thread_unref(errand_thread("errand", run_errand, g_atomic_rc_box_acquire(task)));
    return task;
}

int errand_descriptor(const errand *task)
{
    return task->done;
}

const void *errand_reply(errand *task, GError **err)
{
    if (task->failure)
        g_propagate_error(err, g_error_copy(task->failure));
    return task->reply;
}
