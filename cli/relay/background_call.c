#include "cli/relay/background_call.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "cli/command/command.h"

/* The thread and the command each hold a reference. */
struct background_call {
    arena *pool;
    struct call call;
    reply_test *is_final;
    int done;
    const void *reply;
    GError *failure;
};

static void clear(void *memory)
{
    background_call *running = memory;
    arena_free(running->pool);
    g_clear_error(&running->failure);
    close(running->done);
}

void background_call_drop(background_call *running)
{
    g_atomic_rc_box_release_full(running, clear);
}

static void *run_call(void *context)
{
    g_autoptr(background_call) running = context;
    client *link = command_open_client(&running->failure);
    if (link) {
        running->reply = client_call_until(link, running->pool, running->call, running->is_final, &running->failure);
        client_close(link);
    }
    eventfd_write(running->done, 1);
    return NULL;
}

GThread *background_thread_start(const char *name, GThreadFunc run, void *context)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    GThread *thread = g_thread_new(name, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}

background_call *background_call_start(struct call call, reply_test *is_final)
{
    background_call *running = g_atomic_rc_box_new0(background_call);
    running->pool = arena_new();
    running->call =
        (struct call){call.verb, arena_strdup(running->pool, call.cluster), pb_copy(running->pool, call.request)};
    running->is_final = is_final;
    running->done = eventfd(0, EFD_CLOEXEC);
    g_thread_unref(background_thread_start("call", run_call, g_atomic_rc_box_acquire(running)));
    return running;
}

int background_call_descriptor(const background_call *running)
{
    return running->done;
}

const void *background_call_reply(background_call *running, GError **err)
{
    if (running->failure)
        g_propagate_error(err, g_error_copy(running->failure));
    return running->reply;
}
