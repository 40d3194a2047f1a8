#include "noded/step/processes.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/each.h"
#include "noded/machine/process_tree.h"
#include "noded/step/events.h"

enum {
    KILL_AGAIN_MS = 50
};

static void add_new(GArray *processes, const GArray *candidates, GHashTable *seen)
{
    for (guint i = 0; i < candidates->len; i++)
        if (g_hash_table_add(seen, GINT_TO_POINTER(g_array_index(candidates, pid_t, i))))
            g_array_append_val(processes, g_array_index(candidates, pid_t, i));
}

static GHashTable *list_helpers(const struct step *step)
{
    GHashTable *helpers = g_hash_table_new(NULL, NULL);
    EACH_ITEM (struct child, child, step->children)
        if (!child->task)
            g_hash_table_add(helpers, GINT_TO_POINTER(child->pid));
    return helpers;
}

/* Each once, and parents first, so that a shell dies of a signal and not of its child's death. */
static GArray *list_processes(const struct step *step)
{
    g_autoptr(GHashTable) seen = list_helpers(step);
    g_autoptr(GArray) found = process_tree_new();
    GArray *processes = process_tree_new();
    process_tree_add_children(getpid(), found);
    add_new(processes, found, seen);
    process_tree_add_descendants(processes);
    for (guint i = 0; i < processes->len; i++)
        g_hash_table_add(seen, GINT_TO_POINTER(g_array_index(processes, pid_t, i)));
    cgroup_list(step->group, found);
    add_new(processes, found, seen);
    return processes;
}

static void signal_everything(const struct step *step, int signal)
{
    g_autoptr(GArray) processes = list_processes(step);
    process_tree_signal(processes, signal);
}

static bool must_stay_stopped(const struct step *step)
{
    return step->suspended && !step_must_end(step) && !step_is_extern(step);
}

void processes_signal(struct step *step, int signal, bool tasks_only)
{
    if (signal == SIGCONT && must_stay_stopped(step))
        return;
    if (tasks_only) {
        EACH_ITEM (struct child, child, step->children)
            if (child->task)
                kill(child->pid, signal);
        return;
    }
    signal_everything(step, signal);
    if (signal == SIGSTOP) /* again, for what was forked meanwhile */
        signal_everything(step, signal);
}

void processes_keep_stopped(struct step *step)
{
    if (must_stay_stopped(step))
        processes_signal(step, SIGSTOP, false);
}

bool processes_are_gone(const struct step *step)
{
    if (step->running > 0)
        return false;
    if (!step->group && waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) < 0)
        return true;
    g_autoptr(GArray) processes = list_processes(step);
    return processes->len == 0;
}

void processes_kill_all(struct step *step)
{
    uint64_t deadline = events_deadline(step, step->settings->unkillable_timeout * UINT64_C(1000));
    while (!step->unkillable && !processes_are_gone(step)) {
        signal_everything(step, SIGKILL);
        step->unkillable = !events_wait(step, processes_are_gone, KILL_AGAIN_MS) && uv_now(step->loop) >= deadline;
    }
    if (step->unkillable)
        step->result->drain_reason = "Kill task failed";
}
