#include "cluster/shell/script_runner.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "cluster/script/script.h"
#include "common/daemon/log.h"
#include "common/job/environment.h"
#include "common/process/spawn.h"

enum {
    FAREWELL_MS = 2000,
};

struct work {
    arena *pool;
    const ScriptCall *script_call;
    uint64_t sequence; /* its kind and job */
    struct work *next; /* in its lane */
    GError *failure;
};

struct runner {
    uv_async_t wakeup;
    struct runner_listener listener;
    const char *search_path;
    int stopping; /* an eventfd, readable once it is so */
    GAsyncQueue *done;

    GMutex lock;           /* over the rest, and each work's next */
    GHashTable *pools;     /* a GThreadPool for each kind, so that slow mail holds up no prolog; NULL once stopped */
    GHashTable *sequences; /* the last work of each that is busy */
    uint64_t last_number;
};

static void work_free(void *memory)
{
    struct work *work = memory;
    g_clear_error(&work->failure);
    arena_free(work->pool);
}

static char **with_end(arena *pool, const char *const *words, size_t count, const char *extra)
{
    const char **list = ARENA_NEW(pool, const char *, count + 2);
    for (size_t i = 0; i < count; i++)
        list[i] = words[i];
    list[count] = extra;
    return (char **)list;
}

static bool is_for_other_user(const ScriptCall *script_call)
{
    return script_call->has_uid && script_call->uid != geteuid() && script_call->uid != 0;
}

/* A controller that is not root has only its own rights to give, and gives them only to itself and to root. */
static bool choose_words(const struct work *work, char ***words, GError **err)
{
    const ScriptCall *script_call = work->script_call;
    *words = with_end(work->pool, script_call->arguments, script_call->n_arguments, NULL);
    if (!is_for_other_user(script_call))
        return true;
    if (geteuid() != 0)
        return error_set(err, ERR__DENIED, "the controller is not root, so cannot run it as uid %u", script_call->uid);
    const char *before[] = {spawn_sibling("skerry-reaper"),
                            "/usr/bin/setpriv",
                            arena_printf(work->pool, "--reuid=%u", script_call->uid),
                            arena_printf(work->pool, "--regid=%u", script_call->gid),
                            "--init-groups",
                            "--"};
    char **all = ARENA_NEW(work->pool, char *, G_N_ELEMENTS(before) + script_call->n_arguments + 1);
    memcpy(mempcpy(all, before, sizeof before), *words, script_call->n_arguments * sizeof *all);
    *words = all;
    return true;
}

static bool spawn(const struct runner *runner, const struct work *work, pid_t *pid, GError **err)
{
    const ScriptCall *script_call = work->script_call;
    char **words = NULL;
    if (!choose_words(work, &words, err))
        return false;
    char **environment =
        with_end(work->pool, script_call->environment, script_call->n_environment, runner->search_path);
    const struct spawn_spec spec = {(const char **)words, (const char **)environment, "/", .new_session = true};
    return spawn_start(&spec, pid, NULL) || error_set_errno(err, "cannot run it");
}

static bool await_any(struct pollfd *watched, size_t count, int64_t milliseconds)
{
    int ready = 0;
    while ((ready = poll(watched, count, (int)MIN(milliseconds, INT_MAX))) < 0 && errno == EINTR) {
    }
    return ready > 0;
}

static bool is_stopping(const struct runner *runner)
{
    return await_any(&(struct pollfd){runner->stopping, POLLIN}, 1, 0);
}

/* False if the daemon is stopping, so that there is no result. */
static bool run(const struct runner *runner, struct work *work)
{
    pid_t pid = 0;
    if (!spawn(runner, work, &pid, &work->failure))
        return true;
    struct pollfd watched[] = {{pidfd_open(pid, 0), POLLIN}, {runner->stopping, POLLIN}};
    bool in_time = await_any(watched, G_N_ELEMENTS(watched), work->script_call->seconds * INT64_C(1000));
    bool ended = in_time && await_any(watched, 1, FAREWELL_MS);
    if (!ended)
        killpg(pid, is_for_other_user(work->script_call) ? SIGTERM : SIGKILL); /* which skerry-reaper passes on */
    int status = spawn_wait(pid);
    close(watched[0].fd);
    if (!in_time)
        error_set(&work->failure, ERR__TIMED_OUT, "not done after %u s", work->script_call->seconds);
    else
        error_check_status(status, &work->failure);
    return ended || !in_time;
}

static struct work *leave_lane(struct runner *runner, const struct work *work)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&runner->lock);
    if (!work->next)
        g_hash_table_remove(runner->sequences, &work->sequence);
    return work->next;
}

static void serve_sequence(void *first, void *context)
{
    struct runner *runner = context;
    for (struct work *work = first, *next = NULL; work; work = next) {
        bool has_result = !is_stopping(runner) && run(runner, work);
        next = leave_lane(runner, work);
        if (has_result)
            g_async_queue_push(runner->done, work);
        else
            work_free(work);
        uv_async_send(&runner->wakeup);
    }
}

static GThreadPool *threads_for(struct runner *runner, ScriptCall__Kind kind)
{
    GThreadPool *threads = g_hash_table_lookup(runner->pools, GINT_TO_POINTER(kind));
    if (!threads) {
        threads = g_thread_pool_new(serve_sequence, runner, (int)script_kind_width(kind), false, NULL);
        g_hash_table_insert(runner->pools, GINT_TO_POINTER(kind), threads);
    }
    return threads;
}

void runner_add(struct runner *runner, const ScriptCall *script_call)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&runner->lock);
    if (!runner->pools || script_call->number <= runner->last_number)
        return;
    runner->last_number = script_call->number;
    arena *pool = arena_new();
    struct work *work = ARENA_NEW(pool, struct work, 1);
    *work = (struct work){pool, pb_copy(pool, script_call), (uint64_t)script_call->kind << 32 | script_call->job};
    struct work *last = g_hash_table_lookup(runner->sequences, &work->sequence);
    g_hash_table_replace(runner->sequences, &work->sequence, work);
    if (last)
        last->next = work;
    else
        g_thread_pool_push(threads_for(runner, script_call->kind), work, NULL);
}

static void report(const struct runner *runner)
{
    for (struct work *work; (work = g_async_queue_try_pop(runner->done)); work_free(work)) {
        const ScriptCall *script_call = work->script_call;
        if (work->failure)
            log_error("%s %u: %s %s failed: %s", script_call->has_uid ? "trigger" : "job", script_call->job,
                      script_kind_name(script_call->kind), script_call->arguments[0], work->failure->message);
        runner->listener.finished(runner->listener.context, script_call->number,
                                  work->failure ? work->failure->message : NULL);
    }
}

static void on_wakeup(uv_async_t *wakeup)
{
    const struct runner *runner = (struct runner *)wakeup;
    report(runner);
    runner->listener.drained(runner->listener.context);
}

struct runner *runner_new(uv_loop_t *loop, struct runner_listener listener)
{
    /* A script that calls scontrol must get the one beside this daemon, even where Slurm is installed too. */
    g_autofree char *search_path = g_strconcat("PATH=", spawn_own_folder(), ":" STANDARD_PATH, NULL);
    struct runner *runner = g_new(struct runner, 1);
    *runner = (struct runner){.listener = listener,
                              .search_path = g_intern_string(search_path),
                              .stopping = eventfd(0, EFD_CLOEXEC),
                              .done = g_async_queue_new(),
                              .pools = g_hash_table_new(NULL, NULL),
                              .sequences = g_hash_table_new(g_int64_hash, g_int64_equal)};
    g_mutex_init(&runner->lock);
    uv_async_init(loop, &runner->wakeup, on_wakeup);
    return runner;
}

void runner_stop(struct runner *runner)
{
    g_mutex_lock(&runner->lock);
    g_autoptr(GHashTable) pools = g_steal_pointer(&runner->pools);
    g_mutex_unlock(&runner->lock);
    eventfd_write(runner->stopping, 1);
    EACH_VALUE (GThreadPool, threads, pools)
        g_thread_pool_free(threads, false, true);
    report(runner);
}

void runner_free(struct runner *runner)
{
    close(runner->stopping);
    g_async_queue_unref(runner->done);
    g_hash_table_unref(runner->sequences);
    g_mutex_clear(&runner->lock);
    uv_close((uv_handle_t *)&runner->wakeup, (uv_close_cb)g_free);
}
