/* skerry-reaper PROGRAM [ARGUMENT...]: runs a user's trigger for a controller. When the program ends, or on SIGTERM, or
 * if the controller dies, it kills all that the program has started. As a subreaper it inherits even the daemons. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/process/spawn.h"

enum {
    SIGNALLED = 128 /* plus the signal, as a shell gives it */
};

static int await_program(pid_t program, const sigset_t *signals)
{
    while (sigwaitinfo(signals, NULL) != SIGTERM) {
        int status = 0;
        for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) > 0;)
            if (ended == program)
                return WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status);
    }
    return SIGNALLED + SIGTERM;
}

/* With their process groups, so that one that keeps forking cannot stay ahead. No group is this process's own, since
 * the program has a session to itself. */
static void kill_children(void)
{
    g_autofree char *list = NULL;
    g_file_get_contents("/proc/thread-self/children", &list, NULL, NULL);
    char *rest = list;
    for (pid_t child; rest && (child = (pid_t)strtol(rest, &rest, 10)) > 0;) {
        const pid_t group = getpgid(child);
        if (group > 1)
            killpg(group, SIGKILL);
        kill(child, SIGKILL);
    }
}

int main(int argc, char **argv)
{
    g_autoptr(GError) err = NULL;
    sigset_t signals;
    pid_t program = 0;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (argc < 2 || argv[1][0] != '/' || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) < 0) {
        (void)fputs("skerry-reaper: error: this program is run by skerry-ctld\n", stderr);
        return EXIT_FAILURE;
    }
    if (!spawn_start(&(struct spawn_spec){(const char **)argv + 1, .new_session = true}, &program, &err)) {
        (void)fprintf(stderr, "skerry-reaper: error: %s\n", err->message);
        return EXIT_FAILURE;
    }
    const int status = await_program(program, &signals);
    do
        kill_children();
    while (wait(NULL) > 0);
    return status;
}
