#include "cli/run/keeper.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/submit/outcome.h"

/* It does not wait for ever for a controller that may never return. */
enum {
    KEEPER_PATIENCE_SECONDS = 3600
};

/* Leaves the lifeline as standard input, and holds no pipe open that someone is waiting to see closed. */
static void detach(int lifeline)
{
    setsid();
    prctl(PR_SET_NAME, "skerry-keeper");
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    dup2(lifeline, STDIN_FILENO);
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    closefrom(STDERR_FILENO + 1);
}

static void keep(const char *cluster, uint32_t job)
{
    g_autoptr(arena) pool = arena_new();
    JobFinish finish;
    struct call ending = {VERB__JOB_SIGNAL, cluster, outcome_cancel_request(job, NULL, pool)};
    if (TEMP_FAILURE_RETRY(read(STDIN_FILENO, &finish, sizeof finish)) == sizeof finish)
        ending = (struct call){VERB__JOB_FINISH, cluster, &finish};

    alarm(KEEPER_PATIENCE_SECONDS);
    g_autoptr(client) link = client_open(NULL);
    if (link)
        outcome_await(link, pool, ending, NULL, NULL);
}

bool keeper_start(struct keeper *keeper, const char *cluster, uint32_t job, GError **err)
{
    int ends[2];
    pid_t pid = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        return error_set_errno(err, "could not start the process that guards job %u", job);
    if (pid == 0) {
        detach(ends[0]);
        keep(cluster, job);
        _exit(EXIT_SUCCESS);
    }
    close(ends[0]);
    *keeper = (struct keeper){pid, ends[1]};
    return true;
}

/* The keeper is a fork of this program, so the struct means the same there. */
void keeper_hand_over(const struct keeper *keeper, const JobFinish *finish)
{
    if (write(keeper->lifeline, finish, sizeof *finish) < 0)
        close(keeper->lifeline);
}

void keeper_dismiss(struct keeper *keeper)
{
    if (keeper->pid == 0)
        return;
    kill(keeper->pid, SIGKILL);
    waitpid(keeper->pid, NULL, 0);
    close(keeper->lifeline);
    keeper->pid = 0;
}
