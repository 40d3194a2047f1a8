/* savefile and cleanup: what a job wants done when it has ended, however it ends, before $SCRATCH is removed.
 * The two commands add lines to a shell script beside $SCRATCH, and the job's first node runs that as the user. */
#pragma once

#include "noded/spool/spool.h"

/* That script's path. The caller frees it. */
char *wishes_path(const char *scratch);

/* Links the commands to skerry-step, in a folder that is on the PATH of jobs alone. */
bool wishes_install_commands(const struct spool *spool, GError **err);

bool wishes_is_command(const char *name);
bool wishes_run_command(const char *name, char **arguments, GError **err);
