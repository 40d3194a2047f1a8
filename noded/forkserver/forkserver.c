#include "noded/forkserver/forkserver.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/daemon/log.h"
#include "noded/forkserver/request.h"
#include "noded/machine/process_tree.h"
#include "noded/shepherd/shepherd.h"
#include "noded/spool/descriptor.h"

struct forkserver {
    const struct machine *machine;
    const struct spool *spool;
    int noded; /* -1 once it has gone */
    int signals;
    GHashTable *shepherds; /* by process id */
    identities *users;
};

G_NORETURN static void become_shepherd(const struct forkserver *server, const struct fork_request *request,
                                       const struct identity *user)
{
    close(server->noded);
    shepherd_run(&(struct shepherd_start){server->machine, server->spool, user, request->launch, request->orders,
                                          server->signals});
    _exit(EXIT_SUCCESS);
}

static void take_launch(struct forkserver *server)
{
    struct fork_request request;
    if (!fork_request_receive(server->noded, &request)) {
        close(g_steal_fd(&server->noded));
        return;
    }
    const struct identity *user = identities_find(server->users, request.uid, request.gid);
    pid_t shepherd = fork();
    if (shepherd == 0)
        become_shepherd(server, &request, user);
    if (shepherd > 0)
        g_hash_table_add(server->shepherds, GINT_TO_POINTER(shepherd));
    else
        log_error("could not start a shepherd: %s", g_strerror(errno));
    descriptor_close(request.launch);
    descriptor_close(request.orders);
}

/* The processes of a shepherd that was killed become children of the fork server. */
static void kill_orphans(const struct forkserver *server)
{
    g_autoptr(GArray) children = process_tree_new();
    process_tree_add_children(getpid(), children);
    for (guint i = 0; i < children->len; i++)
        if (!g_hash_table_contains(server->shepherds, GINT_TO_POINTER(g_array_index(children, pid_t, i))))
            process_tree_kill(g_array_index(children, pid_t, i));
}

static void reap(struct forkserver *server)
{
    struct signalfd_siginfo signal;
    bool suspicious = false;
    int status = 0;
    if (read(server->signals, &signal, sizeof signal) < 0)
        return;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
        suspicious |= !g_hash_table_remove(server->shepherds, GINT_TO_POINTER(child)) || status != 0;
    if (suspicious)
        kill_orphans(server);
}

/* Shepherds inherit the mask and the descriptor, through which each reads its own signals. */
static int divert_signals(void)
{
    sigset_t diverted;
    sigemptyset(&diverted);
    sigaddset(&diverted, SIGCHLD);
    sigaddset(&diverted, SIGTERM);
    sigaddset(&diverted, SIGPIPE);
    for (int number = 1; number < NSIG; number++)
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    sigprocmask(SIG_SETMASK, &diverted, NULL);
    return signalfd(-1, &diverted, SFD_NONBLOCK | SFD_CLOEXEC);
}

bool forkserver_run(const struct machine *machine, const struct spool *spool, GError **err)
{
    struct forkserver server = {.machine = machine, .spool = spool, .noded = FORKSERVER_DESCRIPTOR};
    if ((server.signals = divert_signals()) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_set_errno(err, "could not prepare to watch shepherds");
    server.shepherds = g_hash_table_new(NULL, NULL);
    server.users = identities_new();
    while (server.noded >= 0 || g_hash_table_size(server.shepherds) > 0) {
        struct pollfd watched[] = {{server.noded, POLLIN}, {server.signals, POLLIN}};
        poll(watched, G_N_ELEMENTS(watched), -1);
        if (watched[0].revents)
            take_launch(&server);
        if (watched[1].revents)
            reap(&server);
    }
    identities_free(server.users);
    g_hash_table_unref(server.shepherds);
    return true;
}
