#include "noded/step/child.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/text/printable.h"
#include "noded/machine/process_tree.h"
#include "noded/step/events.h"
#include "noded/step/folders.h"

enum {
    LETTERBOX_BYTES = 1024,
    SHUTDOWN_MS = 5000, /* what a helper has left once the step is cut short */
};

/* Every source is first moved out of the way, so that none is overwritten before its turn. */
static bool arrange_descriptors(const struct child_plan *plan, GError **err)
{
    int count = MAX((int)plan->descriptor_count, STANDARD_STREAMS);
    int nowhere = open("/dev/null", O_RDWR);
    int sources[MAX_TASK_DESCRIPTORS];
    for (int i = 0; i < count; i++) {
        bool given = i < (int)plan->descriptor_count && plan->descriptors[i] >= 0;
        sources[i] = fcntl(given ? plan->descriptors[i] : nowhere, F_DUPFD, count);
    }
    for (int i = 0; i < count; i++)
        if (dup2(sources[i], i) < 0)
            return error_set_errno(err, "could not set up descriptor %d", i);
    closefrom(count);
    return true;
}

static bool follow_plan(const struct step *step, const struct child_plan *plan, GError **err)
{
    sigset_t none;
    sigemptyset(&none);
    if (plan->new_session)
        setsid();
    else
        setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!arrange_descriptors(plan, err))
        return false;
    return (plan->standing < CHILD_IN_JOB || cgroup_join(step->group, err)) &&
           (plan->standing < CHILD_BESIDE_JOB || folders_enter(step, err)) &&
           (plan->standing < CHILD_OF_USER || identity_assume(step->user, err)) && plan->body(plan->context, err);
}

G_NORETURN static void be_child(const struct step *step, const struct child_plan *plan, char *letterbox)
{
    GError *err = NULL;
    if (follow_plan(step, plan, &err))
        _exit(EXIT_SUCCESS);
    g_strlcpy(letterbox, err->message, LETTERBOX_BYTES);
    _exit(err->domain == G_SPAWN_EXIT_ERROR ? err->code : EXIT_FAILURE);
}

bool child_start(struct step *step, struct child *child, const struct child_plan *plan, GError **err)
{
    char *letterbox = mmap(NULL, LETTERBOX_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = letterbox == MAP_FAILED ? -1 : fork();
    if (pid < 0)
        return error_set_errno(err, "could not start a process");
    if (pid == 0)
        be_child(step, plan, letterbox);
    child->pid = pid;
    child->letterbox = letterbox;
    g_ptr_array_add(step->children, child);
    return true;
}

bool child_exec(char *const *arguments, char **environment, GError **err)
{
    environ = environment;
    execvp(arguments[0], arguments);
    int reason = errno;
    g_set_error(err, G_SPAWN_EXIT_ERROR, reason, "cannot run \"%s\": %s", arguments[0], strerror(reason));
    return false;
}

bool child_run(struct step *step, const struct child_plan *plan, uint32_t seconds, GError **err)
{
    struct child *child = ARENA_NEW(step->pool, struct child, 1);
    uint64_t deadline = events_deadline(step, seconds * UINT64_C(1000));
    if (!child_start(step, child, plan, err))
        return false;
    while (child->pid != 0) {
        if (step->cut_short)
            deadline = MIN(deadline, events_deadline(step, SHUTDOWN_MS));
        if (!events_turn(step, deadline)) {
            process_tree_kill(child->pid);
            return step->cut_short ? error_set(err, ERR__TIMED_OUT, "not done when the node shut down")
                                   : error_set(err, ERR__TIMED_OUT, "not done after %u s", seconds);
        }
    }
    return child->complaint ? error_set(err, ERR__SYSTEM, "%s", child->complaint)
                            : error_check_status(child->status, err);
}

static struct child *find(const struct step *step, pid_t pid)
{
    EACH_ITEM (struct child, child, step->children)
        if (child->pid == pid)
            return child;
    return NULL;
}

static void settle(struct step *step, struct child *child, int status)
{
    g_ptr_array_remove_fast(step->children, child);
    child->pid = 0;
    child->status = status;
    if (status != 0 && child->letterbox[0])
        child->complaint = arena_adopt(step->pool, printable_copy(child->letterbox));
    munmap(g_steal_pointer(&child->letterbox), LETTERBOX_BYTES);
    if (child->on_end)
        child->on_end(child->context);
}

void child_reap_all(struct step *step)
{
    for (siginfo_t ended = {0}; waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid != 0;) {
        struct child *child = find(step, ended.si_pid);
        struct usage uncounted = {0};
        struct usage *usage = !child ? &step->orphans : child->task ? &child->task->usage : &uncounted;
        int status = usage_reap(ended.si_pid, usage);
        if (child)
            settle(step, child, status);
    }
}
