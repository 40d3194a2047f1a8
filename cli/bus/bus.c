/* skerry bus runs nats-server, and starts it again when its files change. Having it reload them would not do: that
 * cannot add a link to a hub, and keeps connections that were made with a key that has since been withdrawn. The bus
 * stores nothing, and daemons repeat what it drops. */
#include <poll.h>
#include <stdlib.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "cli/bus/fingerprint.h"
#include "cli/command/command.h"
#include "cli/option/option.h"
#include "common/daemon/log.h"
#include "common/process/spawn.h"

enum {
    CHECK_NANOSECONDS = 200000000,
    RECHECK_SECONDS = 3, /* files may have been refused for a passing cause, such as a lack of memory */
    STOP_TIMEOUT_MS = 3000,
};

struct server {
    const char *pid_file;
    const char *conf;
    pid_t pid;
    /* Fingerprints of the files: as they were at the last check, as the server read them, and as it would not. */
    char *seen;
    char *in_use;
    char *refused;
    int64_t recheck_at;
};

static const struct option_row options[] = {
    {"pid-file", 0, "FILE", option_text, offsetof(struct server, pid_file),
     "keep the id of nats-server's process there"},
    {0},
};

const struct option_syntax bus_syntax = {
    .operands = "CONF",
    .summary = "Run the nats-server of a site's bus or of a hub, and keep it up to date with its files.",
    .tables = {{options}},
};

static void remember(char **fingerprint, const char *value)
{
    g_free(*fingerprint);
    *fingerprint = g_strdup(value);
}

static bool end_with_parent(const void *context G_GNUC_UNUSED, GError **err)
{
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 || error_set_errno(err, "cannot tie nats-server to its parent");
}

static bool start(struct server *server, GError **err)
{
    const char *const argv[] = {spawn_find_server("nats-server"), "--config", server->conf, NULL};
    const struct spawn_spec spec = {argv, SPAWN_DESCRIPTORS(SPAWN_NULL, STDOUT_FILENO, STDERR_FILENO),
                                    .prepare = end_with_parent};

    remember(&server->in_use, server->seen);
    if (!spawn_start(&spec, &server->pid, err))
        return false;
    g_autofree char *line = g_strdup_printf("%d\n", server->pid);
    return !server->pid_file ||
           g_file_set_contents_full(server->pid_file, line, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0644, err);
}

static void stop(const struct server *server)
{
    const int process = pidfd_open(server->pid, 0);

    kill(server->pid, SIGCONT);
    kill(server->pid, SIGINT);
    poll(&(struct pollfd){process, POLLIN}, 1, STOP_TIMEOUT_MS);
    close(process);
    kill(server->pid, SIGKILL);
    spawn_wait(server->pid);
}

static bool check_files(const struct server *server, GError **err)
{
    const char *const argv[] = {spawn_find_server("nats-server"), "-t", "--config", server->conf, NULL};
    g_autofree char *complaint = NULL;
    int status = 0;

    return spawn_run(&(struct spawn_spec){argv}, &status, NULL, &complaint, err) &&
           (status == 0 || error_set(err, ERR__BAD_INPUT, "%s", g_strchomp(complaint)));
}

/* The files count once they have stood still for a moment, since several may be on their way. */
static bool has_new_files(struct server *server)
{
    g_autofree char *fingerprint = fingerprint_conf(server->conf);
    const bool stood_still = g_str_equal(fingerprint, server->seen);
    const bool was_refused = g_strcmp0(fingerprint, server->refused) == 0;
    g_autoptr(GError) err = NULL;

    remember(&server->seen, fingerprint);
    if (!stood_still || g_str_equal(fingerprint, server->in_use) ||
        (was_refused && g_get_monotonic_time() < server->recheck_at))
        return false;
    if (check_files(server, &err))
        return true;
    if (!was_refused)
        log_error("the server goes on as it was, because its changed files will not do: %s", err->message);
    remember(&server->refused, fingerprint);
    server->recheck_at = g_get_monotonic_time() + RECHECK_SECONDS * G_TIME_SPAN_SECOND;
    return false;
}

/* Returns when it is told to stop, or if the server ends by itself. */
static bool supervise(struct server *server, const sigset_t *signals, GError **err)
{
    while (true) {
        const int caught = sigtimedwait(signals, NULL, &(struct timespec){0, CHECK_NANOSECONDS});
        int status = 0;

        if (caught == SIGTERM || caught == SIGINT) {
            stop(server);
            return true;
        }
        if (waitpid(server->pid, &status, WNOHANG) > 0)
            return error_check_status(status, err) || error_prefix(err, "nats-server ended");
        if (!has_new_files(server))
            continue;
        log_info("starting the server again, because %s or a file that it names has changed", server->conf);
        stop(server);
        if (!start(server, err))
            return false;
    }
}

static bool serve(struct server *server, GError **err)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    server->seen = fingerprint_conf(server->conf);
    const bool ended_well = start(server, err) && supervise(server, &signals, err);
    g_free(server->seen);
    g_free(server->in_use);
    g_free(server->refused);
    return ended_well;
}

int bus_main(char **arguments, GError **err)
{
    g_autoptr(arena) pool = arena_new();
    struct server server = {0};
    char **operands = option_parse(&bus_syntax, arguments, &server, pool, err);

    if (!operands)
        return EXIT_FAILURE;
    if (g_strv_length(operands) != 1) {
        error_set(err, ERR__BAD_INPUT, "name one file: skerry bus CONF");
        return EXIT_FAILURE;
    }
    server.conf = operands[0];
    return serve(&server, err) ? EXIT_SUCCESS : EXIT_FAILURE;
}
