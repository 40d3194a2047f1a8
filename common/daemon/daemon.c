/* A daemon's life, from its command line to its exit status. */
#include "common/daemon/daemon.h"

#include <fcntl.h>
#include <grp.h>
#include <malloc.h>
#include <pwd.h>
#include <stdio.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/conf/conf.h"
#include "common/daemon/log.h"

struct process {
    const struct daemon_program *program;
    gboolean foreground;
    gboolean verbose;
    gboolean wants_version;
    char *conf_option;
    int parent; /* a pipe to the process that waits to learn whether the start succeeded */
    sigset_t handled_signals;
    int signals; /* the descriptor from which they are read */
    uv_poll_t signal_watch;
    uv_timer_t trimmer;
    void *state;
};

static bool parse_options(struct process *process, int argc, char **argv, GError **err)
{
    const GOptionEntry options[] = {
        {"foreground", 'D', 0, G_OPTION_ARG_NONE, &process->foreground,
         "Stay in the foreground; log to standard error"},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &process->verbose, "Log in detail"},
        {"conf", 'f', 0, G_OPTION_ARG_FILENAME, &process->conf_option, "Read this configuration file", "FILE"},
        {"version", 'V', 0, G_OPTION_ARG_NONE, &process->wants_version, "Print the version"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);

    g_option_context_set_summary(context, process->program->summary);
    g_option_context_add_main_entries(context, options, NULL);
    if (process->program->options)
        g_option_context_add_main_entries(context, process->program->options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, err))
        return false;
    return argc == 1 || error_set(err, ERR__BAD_INPUT, "unexpected argument \"%s\"", argv[1]);
}

static char *find_conf(const struct process *process)
{
    if (process->conf_option || !process->program->own_conf)
        return g_canonicalize_filename(process->conf_option ? process->conf_option : conf_default_path(), NULL);
    g_autofree char *folder = g_path_get_dirname(conf_default_path());
    g_autofree char *path = g_build_filename(folder, process->program->own_conf, NULL);
    return g_canonicalize_filename(path, NULL);
}

/* Threads do not survive a fork, so this comes before the start, and the parent stays to report how that went. */
static bool go_to_background(struct process *process, GError **err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set_errno(err, "could not make a pipe");
    const pid_t child = fork();
    if (child < 0)
        return error_set_errno(err, "could not go to the background");
    close(ends[child > 0]);
    if (child > 0) {
        sigprocmask(SIG_UNBLOCK, &process->handled_signals, NULL);
        _exit(read(ends[0], &(char){0}, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    process->parent = ends[1];
    setsid();
    log_to_syslog();
    return true;
}

static void release_parent(const struct process *process)
{
    const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(nowhere, descriptor);
    close(nowhere);
    if (write(process->parent, "", 1) < 0)
        log_error("could not report the start: %s", g_strerror(errno));
    close(process->parent);
}

/* They stay blocked, in every thread, until the process is gone. So one that comes during the start waits for the loop,
 * and one that comes during the stop does nothing. */
static void block_signals(struct process *process)
{
    sigemptyset(&process->handled_signals);
    sigaddset(&process->handled_signals, SIGTERM);
    sigaddset(&process->handled_signals, SIGINT);
    sigaddset(&process->handled_signals, SIGHUP);
    sigprocmask(SIG_BLOCK, &process->handled_signals, NULL);
}

/* Several are read at once, or a stream of SIGHUPs, which come first, could put off a SIGTERM for ever. */
static void on_signals(uv_poll_t *watch, int status G_GNUC_UNUSED, int events G_GNUC_UNUSED)
{
    struct process *process = watch->data;
    struct signalfd_siginfo pending[2];
    const ssize_t count = read(process->signals, pending, sizeof pending) / (ssize_t)sizeof *pending;

    if (count <= 0)
        return;
    if (pending[0].ssi_signo != SIGHUP || pending[count - 1].ssi_signo != SIGHUP) {
        log_info("stopping");
        uv_close((uv_handle_t *)watch, NULL);
        uv_close((uv_handle_t *)&process->trimmer, NULL);
        process->program->stop(process->state);
    } else if (process->program->reload) {
        process->program->reload(process->state);
    } else {
        log_info("ignoring SIGHUP: restart %s to apply a new configuration", process->program->name);
    }
}

static bool watch_signals(struct process *process, uv_loop_t *loop, GError **err)
{
    (void)signal(SIGPIPE, SIG_IGN);
    process->signals = signalfd(-1, &process->handled_signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (process->signals < 0)
        return error_set_errno(err, "could not watch for signals");
    uv_poll_init(loop, &process->signal_watch, process->signals);
    process->signal_watch.data = process;
    uv_poll_start(&process->signal_watch, UV_READABLE, on_signals);
    return true;
}

/* Otherwise a daemon would keep the memory of the largest messages that it has ever handled. */
static void return_memory(uv_timer_t *timer G_GNUC_UNUSED)
{
    malloc_trim(0);
}

static void start_trimming(struct process *process, uv_loop_t *loop)
{
    enum {
        TRIM_EVERY_MS = 10000
    };
    uv_timer_init(loop, &process->trimmer);
    uv_timer_start(&process->trimmer, return_memory, TRIM_EVERY_MS, TRIM_EVERY_MS);
}

static bool serve(struct process *process, const struct daemon *daemon, GError **err)
{
    if (!watch_signals(process, daemon->loop, err) || !(process->state = process->program->start(daemon, err)))
        return false;
    start_trimming(process, daemon->loop);
    log_info("%s %s started", process->program->name, SKERRY_VERSION);
    if (!process->foreground)
        release_parent(process);
    uv_run(daemon->loop, UV_RUN_DEFAULT);
    if (process->program->finish)
        process->program->finish(process->state);
    log_info("stopped");
    return true;
}

static bool run(struct process *process, GError **err)
{
    if (process->verbose)
        log_enable_debug();
    if (!process->foreground && !go_to_background(process, err))
        return false;
    if (process->program->prepare_conf && !process->program->prepare_conf(&process->conf_option, err))
        return false;
    g_autofree char *path = find_conf(process);
    g_autoptr(slurm_conf) conf = NULL;
    if (!process->program->own_conf) {
        conf = conf_load(path, err);
        if (!conf || !conf_check_safe(conf, err) ||
            !(process->program->keeps_root || daemon_become(conf->slurm_user, err)))
            return false;
        daemon_list_unused(conf->findings);
    }
    return serve(process, &(struct daemon){.loop = uv_default_loop(), .conf_path = path, .conf = conf}, err);
}

int daemon_main(int argc, char **argv, const struct daemon_program *program)
{
    struct process process = {.program = program};
    g_autoptr(GError) err = NULL;

    /* Fixed, or they would grow with the largest block, and no trimming reaches the top of another thread's heap. Not
     * lower, or the memory of each page of a listing would be faulted in again for the next. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TRIM_THRESHOLD, 2 << 20);
    block_signals(&process);
    g_set_prgname(program->name);
    if (parse_options(&process, argc, argv, &err)) {
        if (process.wants_version)
            printf("%s %s\n", program->name, SKERRY_VERSION);
        else
            run(&process, &err);
    }
    g_free(process.conf_option);
    if (!err)
        return EXIT_SUCCESS;

    /* A failed start may leave threads running, which exit handlers must not pull the ground from under. */
    (void)fprintf(stderr, "%s: error: %s\n", program->name, err->message);
    _exit(EXIT_FAILURE);
}

void daemon_abort(const GError *reason)
{
    log_error("%s; exiting", reason->message);
    _exit(EXIT_FAILURE);
}

void daemon_list_unused(const findings *found)
{
    EACH_ITEM (const struct finding, finding, found->items)
        log_info("%s", finding->text);
}

bool daemon_become(const char *user, GError **err)
{
    if (geteuid() != 0)
        return true;
    const struct passwd *entry = getpwnam(user);
    if (!entry)
        return error_set(err, ERR__NOT_FOUND, "SlurmUser \"%s\" is not a user on this host", user);
    const uid_t uid = entry->pw_uid;
    const gid_t gid = entry->pw_gid;
    if (uid != 0 && (initgroups(user, gid) < 0 || setgid(gid) < 0 || setuid(uid) < 0))
        return error_set_errno(err, "cannot become user \"%s\"", user);
    return true;
}
