#include "noded/step/child.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/each.h"
#include "common/process/spawn.h"
#include "common/text/printable.h"
#include "noded/machine/process_tree.h"
#include "noded/step/events.h"
#include "noded/step/folders.h"

enum {
    ERROR_BUFFER_BYTES = 1024,
    SHUTDOWN_MS = 5000, /* what a helper has left once the node is shutting down */
    HURRY_MS = 4000,    /* and after KillWait, by its child_ending */
    LAST_MOMENT_MS = 1000,
};

struct child_report {
    bool is_set_up;
    char error[ERROR_BUFFER_BYTES];
};

static bool set_up(const struct step *step, const struct child_spec *spec, GError **err)
{
    sigset_t none;
    sigemptyset(&none);
    if (spec->new_session)
        setsid();
    else
        setpgid(0, 0);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!spawn_set_descriptors(spec->descriptors, spec->descriptor_count, err))
        return false;
    return (spec->kind < CHILD_IN_JOB || cgroup_join(step->group, err)) &&
           (spec->kind < CHILD_BESIDE_JOB || folders_enter(step, err)) &&
           (spec->kind < CHILD_OF_USER || identity_assume(step->user, err));
}

G_NORETURN static void be_child(const struct step *step, const struct child_spec *spec, struct child_report *report)
{
    GError *err = NULL;
    report->is_set_up = set_up(step, spec, &err);
    if (report->is_set_up && spec->body(spec->context, &err))
        _exit(EXIT_SUCCESS);
    g_strlcpy(report->error, err->message, sizeof report->error);
    _exit(spawn_exit_status(err));
}

bool child_start(struct step *step, struct child *child, const struct child_spec *spec, GError **err)
{
    struct child_report *report = mmap(NULL, sizeof *report, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t pid = report == MAP_FAILED ? -1 : fork();
    if (pid < 0)
        return error_set_errno(err, "could not start a process");
    if (pid == 0)
        be_child(step, spec, report);
    child->pid = pid;
    child->report = report;
    g_ptr_array_add(step->children, child);
    return true;
}

uint64_t child_deadline(const struct step *step, enum child_ending ending)
{
    return ending == CHILD_FINISHES ? UINT64_MAX
                                    : step_kill_time(step, ending == CHILD_HURRIES ? HURRY_MS : LAST_MOMENT_MS);
}

/* False if its time ran out. */
static bool await_helper(struct step *step, const struct child *child, enum child_ending ending, uint64_t deadline)
{
    bool awaits_order = ending == CHILD_ENDS_WITH_STEP && !step->ending;
    while (child->pid != 0) {
        if (step->is_shutting_down)
            deadline = MIN(deadline, events_deadline(step, SHUTDOWN_MS));
        if (awaits_order && step->ending) {
            process_tree_send(child->pid, SIGTERM);
            awaits_order = false;
        }
        if (!events_turn(step, MIN(deadline, child_deadline(step, ending))))
            return false;
    }
    return true;
}

bool child_run(struct step *step, const struct child_spec *spec, uint32_t seconds, GError **err)
{
    struct child *child = ARENA_NEW(step->pool, struct child, 1);
    uint64_t deadline = events_deadline(step, seconds * UINT64_C(1000));
    if (!child_start(step, child, spec, err))
        return false;
    if (await_helper(step, child, spec->ending, deadline))
        return child->error_text ? error_set(err, ERR__SYSTEM, "%s", child->error_text)
                                 : error_check_status(child->status, err);
    process_tree_kill(child->pid);
    if (step->is_shutting_down)
        return error_set(err, ERR__TIMED_OUT, "not done when the node shut down");
    return uv_now(step->loop) < deadline ? error_set(err, ERR__TIMED_OUT, "not done when the step had to end")
                                         : error_set(err, ERR__TIMED_OUT, "not done after %u s", seconds);
}

static struct child *find(const struct step *step, pid_t pid)
{
    EACH_ITEM (struct child, child, step->children)
        if (child->pid == pid)
            return child;
    return NULL;
}

static void record_exit(struct step *step, struct child *child, int status)
{
    g_ptr_array_remove_fast(step->children, child);
    child->pid = 0;
    child->status = status;
    if (status != 0 && child->report->error[0])
        child->error_text = arena_adopt(step->pool, printable_copy(child->report->error));
    child->failed_in_set_up = child->error_text && !child->report->is_set_up;
    munmap(g_steal_pointer(&child->report), sizeof(struct child_report));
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
            record_exit(step, child, status);
    }
}
