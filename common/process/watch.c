#include "common/process/watch.h"

#include <sys/wait.h>

struct child_watch {
    uv_signal_t signal; /* first, so that either pointer gives the other */
    pid_t pid;
    child_ended ended; /* NULL once it is forgotten */
    void *context;
};

static void close_watch(child_watch *watch)
{
    uv_close((uv_handle_t *)&watch->signal, (uv_close_cb)g_free);
}

/* Every watch hears of every child's end. */
static void on_sigchld(uv_signal_t *signal, int number G_GNUC_UNUSED)
{
    child_watch *watch = (child_watch *)signal;
    int status = 0;
    if (waitpid(watch->pid, &status, WNOHANG) <= 0)
        return;
    close_watch(watch);
    if (watch->ended)
        watch->ended(watch->context, status);
}

/* It listens first, or a child that ends at once could be missed. */
child_watch *child_watch_start(uv_loop_t *loop, const struct spawn_spec *spec, child_ended ended, void *context,
                               GError **err)
{
    child_watch *watch = g_new(child_watch, 1);
    *watch = (child_watch){.ended = ended, .context = context};
    uv_signal_init(loop, &watch->signal);
    uv_signal_start(&watch->signal, on_sigchld, SIGCHLD);
    if (spawn_start(spec, &watch->pid, err))
        return watch;
    close_watch(watch);
    return NULL;
}

void child_watch_kill(const child_watch *watch)
{
    killpg(watch->pid, SIGKILL);
}

void child_watch_forget(child_watch *watch)
{
    watch->ended = NULL;
    uv_unref((uv_handle_t *)&watch->signal);
}
