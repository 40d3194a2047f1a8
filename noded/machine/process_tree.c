#include "noded/machine/process_tree.h"

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>

GArray *process_tree_new(void)
{
    return g_array_new(false, false, sizeof(pid_t));
}

/* A process of another PID namespace is listed as 0, which kill would take for the caller's own group. */
void process_tree_read_ids(const char *path, GArray *processes)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return;
    for (char *at = text, *end = NULL;; at = end) {
        pid_t id = (pid_t)strtol(at, &end, 10);
        if (end == at)
            return;
        if (id > 0)
            g_array_append_val(processes, id);
    }
}

void process_tree_add_children(pid_t parent, GArray *processes)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", parent);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *thread; threads && (thread = g_dir_read_name(threads));) {
        g_autofree char *path = g_build_filename(folder, thread, "children", NULL);
        process_tree_read_ids(path, processes);
    }
}

void process_tree_add_descendants(GArray *processes)
{
    for (guint i = 0; i < processes->len; i++)
        process_tree_add_children(g_array_index(processes, pid_t, i), processes);
}

void process_tree_signal(const GArray *processes, int signal)
{
    for (guint i = 0; i < processes->len; i++)
        kill(g_array_index(processes, pid_t, i), signal);
}

void process_tree_send(pid_t root, int signal)
{
    g_autoptr(GArray) processes = process_tree_new();
    g_array_append_val(processes, root);
    process_tree_add_descendants(processes);
    process_tree_signal(processes, signal);
}

void process_tree_kill(pid_t root)
{
    process_tree_send(root, SIGKILL);
}
