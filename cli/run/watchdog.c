#include "cli/run/watchdog.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/command/command.h"
#include "common/conf/conf.h"

enum {
    GIVE_UP_SECONDS = 3600, /* with a controller that may never return */
    HEARTBEATS_PER_LIMIT = 8,
    LONGEST_PERIOD_MS = 15000, /* the job's cluster may have a shorter limit than this one */
};

/* What the command writes to the pipe. The watchdog is a fork of it, so the struct means the same there. */
struct news {
    int64_t holding_since; /* by the monotonic clock; 0 unless it has begun to use the job */
    bool is_over;
    struct job_ending ending;
};

/* Whoever kills the command by its name or its arguments must not hit the watchdog too. */
static void take_own_name(void)
{
    static const char name[] = "skerry-watchdog";
    g_autofree char *arguments = NULL;
    size_t size = 0;
    prctl(PR_SET_NAME, name);
    if (g_file_get_contents("/proc/self/cmdline", &arguments, &size, NULL) && size > 0) {
        memset(program_invocation_name, 0, size);
        g_strlcpy(program_invocation_name, name, size);
    }
}

/* Leaves the pipe as standard input, and holds no pipe open that someone is waiting to see closed. */
static void detach(int pipe_end)
{
    setsid();
    take_own_name();
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    dup2(pipe_end, STDIN_FILENO);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
}

/* A connection that is made afresh each time costs fedd nothing in between. */
static void send_heartbeat(const char *cluster, uint32_t job)
{
    g_autoptr(arena) pool = arena_new();
    g_autoptr(client) link = command_open_client(NULL);
    JobRef ref = JOB_REF__INIT;
    ref.id = job;
    if (!link)
        return;
    client_set_timeout(link, 0);
    client_call(link, pool, (struct call){VERB__JOB_ATTEND, cluster, &ref}, NULL);
}

/* Returns when the command has handed over, or died. */
static struct job_ending await_ending(const char *cluster, uint32_t job, uint32_t inactive_limit)
{
    int64_t period_ms = inactive_limit ? inactive_limit * 1000LL / HEARTBEATS_PER_LIMIT : LONGEST_PERIOD_MS;
    struct news news = {0};
    while (!news.is_over) {
        while (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, (int)MIN(period_ms, LONGEST_PERIOD_MS)) < 1)
            send_heartbeat(cluster, job);
        if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &news, sizeof news)) != sizeof news)
            return (struct job_ending){.cancels = true, .held_ms = job_ending_held_ms(news.holding_since)};
    }
    return news.ending;
}

static void watch(const char *cluster, uint32_t job, uint32_t inactive_limit)
{
    const struct job_ending ending = await_ending(cluster, job, inactive_limit);
    alarm(GIVE_UP_SECONDS);
    g_autoptr(arena) pool = arena_new();
    g_autoptr(client) link = command_open_client(NULL);
    if (link)
        client_call_until(link, pool, job_ending_call(&ending, cluster, job, pool), NULL, NULL);
}

bool watchdog_start(struct watchdog *watchdog, const client *link, const char *cluster, uint32_t job, GError **err)
{
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        return error_set_errno(err, "could not start the process that guards job %u", job);
    if (pid == 0) {
        detach(ends[0]);
        watch(cluster, job, client_conf(link)->inactive_limit);
        _exit(EXIT_SUCCESS);
    }
    close(ends[0]);
    *watchdog = (struct watchdog){pid, ends[1]};
    return true;
}

static void tell(const struct watchdog *watchdog, struct news news)
{
    if (write(watchdog->pipe_end, &news, sizeof news) < 0)
        close(watchdog->pipe_end);
}

void watchdog_note_holding(const struct watchdog *watchdog, int64_t since)
{
    tell(watchdog, (struct news){.holding_since = since});
}

void watchdog_hand_over(const struct watchdog *watchdog, const struct job_ending *ending)
{
    tell(watchdog, (struct news){.is_over = true, .ending = *ending});
}

void watchdog_stop(struct watchdog *watchdog)
{
    if (watchdog->pid == 0)
        return;
    kill(watchdog->pid, SIGKILL);
    waitpid(watchdog->pid, NULL, 0);
    close(watchdog->pipe_end);
    watchdog->pid = 0;
}
