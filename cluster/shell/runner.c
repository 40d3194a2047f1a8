#include "cluster/shell/runner.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cluster/chore/chore.h"
#include "common/daemon/log.h"
#include "common/job/environment.h"

enum {
    PROGRAMS_OF_A_KIND = 64, /* at once */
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

/* It gets a session of its own, and none of the daemon's descriptors or signal settings. */
static bool spawn(const runner *crew, const struct work *work, pid_t *pid, GError **err)
{
    const Chore *chore = work->chore;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t signals;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, "/");
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    errno = posix_spawn(pid, chore->arguments[0], &actions, &attributes,
                        with_end(work->pool, chore->arguments, chore->n_arguments, NULL),
                        with_end(work->pool, chore->environment, chore->n_environment, crew->search_path));
    bool started = errno == 0 || error_set_errno(err, "cannot run it");
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return started;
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
    int status = 0;
    if (!spawn(crew, work, &pid, &work->failure))
        return true;
    struct pollfd watched[] = {{pidfd_open(pid, 0), POLLIN}, {crew->stopping, POLLIN}};
    bool in_time = await_any(watched, G_N_ELEMENTS(watched), work->chore->seconds * INT64_C(1000));
    bool ended = in_time && await_any(watched, 1, FAREWELL_MS);
    if (!ended)
        killpg(pid, SIGKILL);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR) {
    }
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
        threads = g_thread_pool_new(serve_lane, crew, PROGRAMS_OF_A_KIND, false, NULL);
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
            log_error("job %u: %s %s failed: %s", chore->job, chore_kind_name(chore->kind), chore->arguments[0],
                      work->failure->message);
        crew->listener.finished(crew->listener.context, chore->number, work->failure ? work->failure->message : NULL);
    }
}

static void on_bell(uv_async_t *bell)
{
    const runner *crew = (runner *)bell;
    report(crew);
    crew->listener.drained(crew->listener.context);
}

/* A program that calls scontrol must get the one beside this daemon, even where Slurm is installed too. */
static const char *make_search_path(void)
{
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(program);
    g_autofree char *assignment = g_strconcat("PATH=", folder, ":" STANDARD_PATH, NULL);
    return g_intern_string(assignment);
}

runner *runner_new(uv_loop_t *loop, struct runner_listener listener)
{
    runner *crew = g_new(runner, 1);
    *crew = (runner){.listener = listener,
                     .search_path = make_search_path(),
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
