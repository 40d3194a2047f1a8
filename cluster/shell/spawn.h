/* Starting the controller's children. Safe on any thread. */
#pragma once

#include <sys/types.h>

#include "common/base/error.h"

/* The child gets a session of its own, and none of the daemon's descriptors or signal settings. input, unless it is -1,
 * becomes its standard input. */
bool spawn_apart(char *const *arguments, char *const *environment, int input, pid_t *pid, GError **err);

/* Waits for it to end, and gives its status. */
int spawn_reap(pid_t pid);

/* Where this daemon's program is; interned. */
const char *spawn_own_folder(void);

/* For a child's PATH; interned. One that calls scontrol must get the one beside this daemon, even where Slurm is
 * installed too. */
const char *spawn_search_path(void);
