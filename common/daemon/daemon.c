/* A daemon's life, from its command line to its exit status. */
#include "common/daemon/daemon.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/bus/bus.h"
#include "common/conf/conf.h"
#include "common/daemon/log.h"

static const int handled_signals[] = {SIGTERM, SIGINT, SIGHUP};

struct life {
    const struct daemon_program *program;
    gboolean foreground;
    gboolean verbose;
    gboolean wants_version;
    char *conf_option;
    int parent; /* a pipe to the process that waits to learn whether the start succeeded */
    uv_signal_t signals[G_N_ELEMENTS(handled_signals)];
    void *state;
    bool stopping;
};

static bool parse_options(struct life *life, int argc, char **argv, GError **err)
{
    const GOptionEntry options[] = {
        {"foreground", 'D', 0, G_OPTION_ARG_NONE, &life->foreground, "Stay in the foreground; log to standard error"},
        {"verbose", 'v', 0, G_OPTION_ARG_NONE, &life->verbose, "Log in detail"},
        {"conf", 'f', 0, G_OPTION_ARG_FILENAME, &life->conf_option, "Read this configuration file", "FILE"},
        {"version", 'V', 0, G_OPTION_ARG_NONE, &life->wants_version, "Print the version"},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);

    g_option_context_set_summary(context, life->program->summary);
    g_option_context_add_main_entries(context, options, NULL);
    if (life->program->options)
        g_option_context_add_main_entries(context, life->program->options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, err))
        return false;
    return argc == 1 || error_set(err, ERR__BAD_INPUT, "unexpected argument \"%s\"", argv[1]);
}

static char *find_conf(const struct life *life)
{
    if (life->conf_option || !life->program->own_conf)
        return g_canonicalize_filename(life->conf_option ? life->conf_option : conf_default_path(), NULL);
    g_autofree char *folder = g_path_get_dirname(conf_default_path());
    g_autofree char *path = g_build_filename(folder, life->program->own_conf, NULL);
    return g_canonicalize_filename(path, NULL);
}

/* Threads do not survive a fork, so this comes before the start, and the parent stays to report how that went. */
static bool leave_parent(struct life *life, GError **err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_set_errno(err, "could not make a pipe");
    const pid_t child = fork();
    if (child < 0)
        return error_set_errno(err, "could not go to the background");
    close(ends[child > 0]);
    if (child > 0)
        _exit(read(ends[0], &(char){0}, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
    life->parent = ends[1];
    setsid();
    log_to_syslog();
    return true;
}

static void release_parent(const struct life *life)
{
    const int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);

    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        dup2(nowhere, descriptor);
    close(nowhere);
    if (write(life->parent, "", 1) < 0)
        log_error("could not report the start: %s", g_strerror(errno));
    close(life->parent);
}

static void on_signal(uv_signal_t *handle, int number)
{
    struct life *life = handle->data;

    if (life->stopping)
        return;
    if (number != SIGHUP) {
        log_info("stopping");
        life->stopping = true;
        life->program->stop(life->state);
    } else if (life->program->reload) {
        life->program->reload(life->state);
    } else {
        log_info("ignoring SIGHUP: restart %s to apply a new configuration", life->program->name);
    }
}

/* The handles do not keep the loop alive, so a second signal is still caught while the program stops. */
static void watch_signals(struct life *life, uv_loop_t *loop)
{
    (void)signal(SIGPIPE, SIG_IGN);
    for (size_t i = 0; i < G_N_ELEMENTS(handled_signals); i++) {
        uv_signal_init(loop, &life->signals[i]);
        life->signals[i].data = life;
        uv_signal_start(&life->signals[i], on_signal, handled_signals[i]);
        uv_unref((uv_handle_t *)&life->signals[i]);
    }
}

static bool serve(struct life *life, const struct daemon *daemon, GError **err)
{
    watch_signals(life, daemon->loop);
    life->state = life->program->start(daemon, err);
    if (!life->state)
        return false;
    log_info("%s %s started", life->program->name, SKERRY_VERSION);
    if (!life->foreground)
        release_parent(life);
    uv_run(daemon->loop, UV_RUN_DEFAULT);
    if (life->program->finish)
        life->program->finish(life->state);
    log_info("stopped");
    return true;
}

static bool live(struct life *life, GError **err)
{
    g_autofree char *path = find_conf(life);
    g_autoptr(slurm_conf) conf = NULL;

    if (life->verbose)
        log_enable_debug();
    if (!life->foreground && !leave_parent(life, err))
        return false;
    if (!life->program->own_conf) {
        conf = conf_load(path, err);
        if (!conf || !conf_check_safe(conf, err) ||
            !(life->program->keeps_root || daemon_become(conf->slurm_user, err)))
            return false;
        daemon_list_unused(conf->unused);
    }
    return serve(life, &(struct daemon){.loop = uv_default_loop(), .conf_path = path, .conf = conf}, err);
}

int daemon_main(int argc, char **argv, const struct daemon_program *program)
{
    struct life life = {.program = program};
    g_autoptr(GError) err = NULL;

    g_set_prgname(program->name);
    if (parse_options(&life, argc, argv, &err)) {
        if (life.wants_version)
            printf("%s %s\n", program->name, SKERRY_VERSION);
        else
            live(&life, &err);
    }
    g_free(life.conf_option);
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

void daemon_list_unused(const GPtrArray *unused)
{
    EACH_ITEM (const char, line, unused)
        log_info("%s", line);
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

struct bus_settings daemon_bus_settings(const struct conf *conf, enum role role, const char *instance)
{
    const bool in_cluster = role == ROLE_CTLD || role == ROLE_NODED;

    return (struct bus_settings){
        .host = conf->bus_host,
        .port = conf->bus_port,
        .logins = conf->bus_logins,
        .self = {.role = role,
                 .site = g_intern_string(conf->site_name),
                 .cluster = in_cluster ? g_intern_string(conf->cluster_name) : NULL,
                 .instance = g_intern_string(instance)},
    };
}
