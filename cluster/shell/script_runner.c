#include "cluster/shell/script_runner.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "cluster/script/script.h"
#include "cluster/shell/spawn.h"
#include "common/daemon/log.h"

enum {
    FAREWELL_MS = 2000,
};

struct work {
    arena *pool;
    const Chore *chore;
    uint64_t lane;     /* its kind and job */
    struct work *next; /* in its lane */
    GError *failure;
};

struct runner {
    uv_async_t bell;
    struct runner_listener listener;
    const char *search_path;
    int stopping; /* an eventfd, readable once it is so */
    GAsyncQueue *done;

    GMutex lock;       /* over the rest, and each work's next */
    GHashTable *crews; /* a GThreadPool for each kind, so that slow mail holds up no prolog; NULL once stopped */
    GHashTable *lanes; /* the last work of each that is busy */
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

/* A controller that is not root has only its own rights to give, and gives them only to itself and to root. */
static bool choose_words(const struct work *work, char ***words, GError **err)
{
    const Chore *chore = work->chore;
    *words = with_end(work->pool, chore->arguments, chore->n_arguments, NULL);
    if (!chore->has_uid || chore->uid == geteuid() || chore->uid == 0)
        return true;
    if (geteuid() != 0)
        return error_set(err, ERR__DENIED, "the controller is not root, so cannot run it as uid %u", chore->uid);
    const char *before[] = {"/usr/bin/setpriv", arena_printf(work->pool, "--reuid=%u", chore->uid),
                            arena_printf(work->pool, "--regid=%u", chore->gid), "--init-groups", "--"};
    char **all = ARENA_NEW(work->pool, char *, G_N_ELEMENTS(before) + chore->n_arguments + 1);
    memcpy(mempcpy(all, before, sizeof before), *words, chore->n_arguments * sizeof *all);
    *words = all;
    return true;
}

static bool spawn(const runner *crew, const struct work *work, pid_t *pid, GError **err)
{
    const Chore *chore = work->chore;
    char **words = NULL;
    return choose_words(work, &words, err) &&
           spawn_apart(words, with_end(work->pool, chore->environment, chore->n_environment, crew->search_path), -1,
                       pid, err);
}

static bool await_any(struct pollfd *watched, size_t count, int64_t milliseconds)
{
    int ready = 0;
    while ((ready = poll(watched, count, (int)MIN(milliseconds, INT_MAX))) < 0 && errno == EINTR) {
    }
    return ready > 0;
}

static bool is_stopping(const runner *crew)
{
    return await_any(&(struct pollfd){crew->stopping, POLLIN}, 1, 0);
}

/* False if the daemon is stopping, so that there is no result. */
static bool run(const runner *crew, struct work *work)
{
    pid_t pid = 0;
    if (!spawn(crew, work, &pid, &work->failure))
        return true;
    struct pollfd watched[] = {{pidfd_open(pid, 0), POLLIN}, {crew->stopping, POLLIN}};
    bool in_time = await_any(watched, G_N_ELEMENTS(watched), work->chore->seconds * INT64_C(1000));
    bool ended = in_time && await_any(watched, 1, FAREWELL_MS);
    if (!ended)
        killpg(pid, SIGKILL);
    int status = spawn_reap(pid);
    close(watched[0].fd);
    if (!in_time)
        error_set(&work->failure, ERR__TIMED_OUT, "not done after %u s", work->chore->seconds);
    else
        error_check_status(status, &work->failure);
    return ended || !in_time;
}

static struct work *leave_lane(runner *crew, const struct work *work)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&crew->lock);
    if (!work->next)
        g_hash_table_remove(crew->lanes, &work->lane);
    return work->next;
}

static void serve_lane(void *first, void *context)
{
    runner *crew = context;
    for (struct work *work = first, *next = NULL; work; work = next) {
        bool has_result = !is_stopping(crew) && run(crew, work);
        next = leave_lane(crew, work);
        if (has_result)
            g_async_queue_push(crew->done, work);
        else
            work_free(work);
        uv_async_send(&crew->bell);
    }
}

static GThreadPool *crew_for(runner *crew, Chore__Kind kind)
{
    GThreadPool *threads = g_hash_table_lookup(crew->crews, GINT_TO_POINTER(kind));
    if (!threads) {
        threads = g_thread_pool_new(serve_lane, crew, (int)chore_kind_width(kind), false, NULL);
        g_hash_table_insert(crew->crews, GINT_TO_POINTER(kind), threads);
    }
    return threads;
}

void runner_add(runner *crew, const Chore *chore)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&crew->lock);
    if (!crew->crews || chore->number <= crew->last_number)
        return;
    crew->last_number = chore->number;
    arena *pool = arena_new();
    struct work *work = ARENA_NEW(pool, struct work, 1);
    *work = (struct work){pool, pb_copy(pool, chore), (uint64_t)chore->kind << 32 | chore->job};
    struct work *last = g_hash_table_lookup(crew->lanes, &work->lane);
    g_hash_table_replace(crew->lanes, &work->lane, work);
    if (last)
        last->next = work;
    else
        g_thread_pool_push(crew_for(crew, chore->kind), work, NULL);
}

static void report(const runner *crew)
{
    for (struct work *work; (work = g_async_queue_try_pop(crew->done)); work_free(work)) {
        const Chore *chore = work->chore;
        if (work->failure)
            log_error("%s %u: %s %s failed: %s", chore->has_uid ? "trigger" : "job", chore->job,
                      chore_kind_name(chore->kind), chore->arguments[0], work->failure->message);
        crew->listener.finished(crew->listener.context, chore->number, work->failure ? work->failure->message : NULL);
    }
}

static void on_bell(uv_async_t *bell)
{
    const runner *crew = (runner *)bell;
    report(crew);
    crew->listener.drained(crew->listener.context);
}

runner *runner_new(uv_loop_t *loop, struct runner_listener listener)
{
    g_autofree char *search_path = g_strconcat("PATH=", spawn_search_path(), NULL);
    runner *crew = g_new(runner, 1);
    *crew = (runner){.listener = listener,
                     .search_path = g_intern_string(search_path),
                     .stopping = eventfd(0, EFD_CLOEXEC),
                     .done = g_async_queue_new(),
                     .crews = g_hash_table_new(NULL, NULL),
                     .lanes = g_hash_table_new(g_int64_hash, g_int64_equal)};
    g_mutex_init(&crew->lock);
    uv_async_init(loop, &crew->bell, on_bell);
    return crew;
}

void runner_stop(runner *crew)
{
    g_mutex_lock(&crew->lock);
    g_autoptr(GHashTable) crews = g_steal_pointer(&crew->crews);
    g_mutex_unlock(&crew->lock);
    eventfd_write(crew->stopping, 1);
    EACH_VALUE (GThreadPool, threads, crews)
        g_thread_pool_free(threads, false, true);
    report(crew);
}

void runner_free(runner *crew)
{
    close(crew->stopping);
    g_async_queue_unref(crew->done);
    g_hash_table_unref(crew->lanes);
    g_mutex_clear(&crew->lock);
    uv_close((uv_handle_t *)&crew->bell, (uv_close_cb)g_free);
}
