/* Finding processes by descent, through /proc. Under a subreaper nothing gets out of the tree, not even a daemon.
 * The arrays hold pid_t. */
#pragma once

#include <glib.h>
#include <sys/types.h>

GArray *process_tree_new(void);

/* Adds the ids that a file lists. */
void process_tree_read_ids(const char *path, GArray *processes);

void process_tree_add_children(pid_t parent, GArray *processes);

/* Adds the descendants of all that the array holds, parents before their children. */
void process_tree_add_descendants(GArray *processes);

void process_tree_signal(const GArray *processes, int signal);

/* To a process and its descendants. */
void process_tree_send(pid_t root, int signal);
void process_tree_kill(pid_t root);
