/* savefile and cleanup: what a job wants done when it has ended, however it ends, before $SCRATCH is removed.
 * The two commands add lines to a shell script beside $SCRATCH, and the job's first node runs that as the user. */
#pragma once

#include "noded/step/step.h"

/* The caller frees both. */
char *wishes_path(const char *scratch);
char *wishes_command_folder(const struct spool *spool);

/* Links the commands to skerry-step, in a folder that is on the PATH of jobs alone. */
bool wishes_install_commands(const struct spool *spool, GError **err);

bool wishes_is_command(const char *name);
bool wishes_run_command(const char *name, char **arguments, GError **err);

/* What they print is appended to output. It fails only if they ran out of time, and so may not have saved all. */
bool wishes_grant(struct step *step, const char *output, GError **err);
