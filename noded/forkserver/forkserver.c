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

struct nursery {
    const struct machine *machine;
    const struct spool *spool;
    int noded; /* -1 once it has gone */
    int signals;
    GHashTable *shepherds; /* by process id */
    identities *users;
};

G_NORETURN static void become_shepherd(const struct nursery *nursery, const struct handover *handover,
                                       const struct identity *user)
{
    close(nursery->noded);
    shepherd_run(&(struct assignment){nursery->machine, nursery->spool, user, handover->launch, handover->orders,
                                      nursery->signals});
    _exit(EXIT_SUCCESS);
}

static void take_launch(struct nursery *nursery)
{
    struct handover handover;
    if (!handover_receive(nursery->noded, &handover)) {
        close(g_steal_fd(&nursery->noded));
        return;
    }
    const struct identity *user = identities_find(nursery->users, handover.uid, handover.gid);
    pid_t shepherd = fork();
    if (shepherd == 0)
        become_shepherd(nursery, &handover, user);
    if (shepherd > 0)
        g_hash_table_add(nursery->shepherds, GINT_TO_POINTER(shepherd));
    else
        log_error("could not start a shepherd: %s", g_strerror(errno));
    descriptor_close(handover.launch);
    descriptor_close(handover.orders);
}

/* The processes of a shepherd that was killed fall to the nursery. */
static void kill_strays(const struct nursery *nursery)
{
    g_autoptr(GArray) children = process_tree_new();
    process_tree_add_children(getpid(), children);
    for (guint i = 0; i < children->len; i++)
        if (!g_hash_table_contains(nursery->shepherds, GINT_TO_POINTER(g_array_index(children, pid_t, i))))
            process_tree_kill(g_array_index(children, pid_t, i));
}

static void reap(struct nursery *nursery)
{
    struct signalfd_siginfo signal;
    bool suspicious = false;
    int status = 0;
    if (read(nursery->signals, &signal, sizeof signal) < 0)
        return;
    for (pid_t child; (child = waitpid(-1, &status, WNOHANG)) > 0;)
        suspicious |= !g_hash_table_remove(nursery->shepherds, GINT_TO_POINTER(child)) || status != 0;
    if (suspicious)
        kill_strays(nursery);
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

bool nursery_run(const struct machine *machine, const struct spool *spool, GError **err)
{
    struct nursery nursery = {.machine = machine, .spool = spool, .noded = HANDOVER_DESCRIPTOR};
    if ((nursery.signals = divert_signals()) < 0 || prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        return error_set_errno(err, "could not prepare to watch shepherds");
    nursery.shepherds = g_hash_table_new(NULL, NULL);
    nursery.users = identities_new();
    while (nursery.noded >= 0 || g_hash_table_size(nursery.shepherds) > 0) {
        struct pollfd watched[] = {{nursery.noded, POLLIN}, {nursery.signals, POLLIN}};
        poll(watched, G_N_ELEMENTS(watched), -1);
        if (watched[0].revents)
            take_launch(&nursery);
        if (watched[1].revents)
            reap(&nursery);
    }
    identities_free(nursery.users);
    g_hash_table_unref(nursery.shepherds);
    return true;
}
