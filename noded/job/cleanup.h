/* The commands savefile and cleanup, with which a job says what to do once it has ended, however it ends, before
 * $SCRATCH is removed. They add lines to a shell script beside $SCRATCH. The extern step on the job's first node runs
 * that as the user. */
#pragma once

#include "noded/spool/spool.h"

/* That script's path. The caller frees it. */
char *cleanup_script_path(const char *scratch);

/* For sh -c, with that path as $0: runs the script, and fails if any line of it did. */
extern const char cleanup_runner[];

/* Links the commands to skerry-step, in a folder that is on the PATH of jobs alone. */
bool cleanup_install_commands(const struct spool *spool, GError **err);

bool cleanup_is_command(const char *name);
bool cleanup_run_command(const char *name, char **arguments, GError **err);
