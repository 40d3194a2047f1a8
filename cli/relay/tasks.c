#include "cli/relay/tasks.h"

#include <string.h>

#include "common/text/indexset.h"

enum {
    SIGNAL_STATUS_BASE = 128
};

struct tasks tasks_of(const step_nodes *nodes)
{
    struct tasks tasks = {.worst = TASK_EXIT__INIT};
    EACH_STEP_NODE (node, nodes)
        for (size_t i = 0; i < node->share->n_ranks; i++)
            tasks.count = MAX(tasks.count, node->share->ranks[i] + 1);
    tasks.items = g_new0(struct task, tasks.count);
    EACH_STEP_NODE (node, nodes) {
        for (size_t i = 0; i < node->share->n_ranks; i++) {
            const struct label label = {node->share->ranks[i], tasks.count};
            tasks.items[label.rank] = (struct task){node, {label, label}};
        }
    }
    return tasks;
}

int tasks_exit_status(const TaskExit *exit)
{
    return exit->signal ? SIGNAL_STATUS_BASE + (int)exit->signal : (int)exit->code;
}

void tasks_record_exit(struct tasks *tasks, const TaskExit *exit)
{
    struct task *task = &tasks->items[exit->rank];
    task->exit = *exit;
    task->exited = true;
    task->reported = tasks_exit_status(exit) == 0;
    tasks->exited++;
    if (tasks_exit_status(exit) > tasks_exit_status(&tasks->worst))
        tasks->worst = *exit;
}

static char *describe_exit(const TaskExit *exit)
{
    if (exit->out_of_memory)
        return g_strdup("Out Of Memory");
    if (exit->signal)
        return g_strconcat(strsignal((int)exit->signal), exit->core_dumped ? " (core dumped)" : "", NULL);
    return g_strdup_printf("Exited with exit code %u", exit->code);
}

static char *name_tasks(const bitmap *ranks)
{
    g_autofree char *folded = indexset_fold_ranges(ranks);
    return g_strdup_printf("task%s %s", bitmap_count(ranks) > 1 ? "s" : "", folded);
}

/* One line for that task and for its neighbours on the node that ended alike. */
static void report_like(struct tasks *tasks, const struct task *first, output *out)
{
    const NodeShare *share = first->node->share;
    g_autoptr(bitmap) ranks = bitmap_new(tasks->count);
    for (size_t i = 0; i < share->n_ranks; i++) {
        struct task *task = &tasks->items[share->ranks[i]];
        if (task->exited && !task->reported && tasks_exit_status(&task->exit) == tasks_exit_status(&first->exit)) {
            task->reported = true;
            bitmap_set(ranks, share->ranks[i]);
        }
    }
    g_autofree char *who = name_tasks(ranks);
    g_autofree char *how = describe_exit(&first->exit);
    output_note(out, "error: %s: %s: %s", share->node, who, how);
}

void tasks_report_failures(struct tasks *tasks, output *out)
{
    for (const struct task *task = tasks->items; task < tasks->items + tasks->count; task++)
        if (task->exited && !task->reported)
            report_like(tasks, task, out);
}

static const char *state_of(const struct task *task)
{
    if (task->exited)
        return tasks_exit_status(&task->exit) == 0 ? "exited" : "exited abnormally";
    return task->node && task->node->link ? "running" : "unknown";
}

void tasks_report_states(const struct tasks *tasks, const char *step, output *out)
{
    static const char *const states[] = {"running", "exited", "exited abnormally", "unknown"};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        g_autoptr(bitmap) ranks = bitmap_new(tasks->count);
        for (uint32_t rank = 0; rank < tasks->count; rank++)
            if (g_str_equal(state_of(&tasks->items[rank]), states[i]))
                bitmap_set(ranks, rank);
        g_autofree char *who = bitmap_is_empty(ranks) ? NULL : name_tasks(ranks);
        if (who)
            output_note(out, "StepId=%s %s: %s", step, who, states[i]);
    }
}
