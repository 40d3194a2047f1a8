/* skerry-lua: runs job_submit.lua for a controller, which kills it if a call takes too long. Its standard input is a
 * socket, on which it gets the script and then one question at a time. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "cluster/lua/channel.h"
#include "cluster/lua/script.h"

static bool answer_next(int socket, submit_script *script)
{
    g_autoptr(arena) pool = arena_new();
    const JobSubmitQuestion *question = channel_receive(socket, &job_submit_question__descriptor, pool, NULL);
    return question && channel_send(socket, script_rule(script, question, pool), NULL);
}

int main(int argc, char **argv G_GNUC_UNUSED)
{
    g_autoptr(arena) pool = arena_new();
    /* Out of the reach of io.read, and of the programs that the script runs. */
    int socket = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const JobSubmitScript *source =
        argc > 1 ? NULL : channel_receive(socket, &job_submit_script__descriptor, pool, NULL);
    if (!source || !freopen("/dev/null", "r", stdin) || prctl(PR_SET_PDEATHSIG, SIGKILL) < 0) {
        (void)fputs("skerry-lua: error: this program is run by skerry-ctld\n", stderr);
        return EXIT_FAILURE;
    }
    JobSubmitResult *outcome = NULL;
    g_autoptr(submit_script) script = script_load(source, &outcome, pool);
    if (!channel_send(socket, outcome, NULL) || !script)
        return EXIT_FAILURE;
    while (answer_next(socket, script)) {
    }
    return EXIT_SUCCESS;
}
