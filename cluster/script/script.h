/* Programs that the controller runs. The core stores each script call and hands it to the shell, whose result comes
 * back as an input. A restart hands over again those without a result, so each runs at least once.
 *
 * A new kind is a value of ScriptCall.Kind and a row in script.c. */
#pragma once

#include "cluster/job/job.h"
#include "common/job/variables.h"

/* The key of slurm.conf that names the program. */
const char *script_kind_name(ScriptCall__Kind kind);

/* How many of the kind may run at once. */
unsigned script_kind_width(ScriptCall__Kind kind);

/* Whether there is such a program, and a shell to run it. */
bool script_is_configured(const struct core *core, ScriptCall__Kind kind);

/* The variables that describe a job to a program. The caller frees them. */
variables *script_job_variables(const struct core *core, const struct job *job);

/* For a kind that is wanted. arguments ends with NULL, or is NULL. Both are copied. */
void script_call_add(struct core *core, ScriptCall__Kind kind, const struct job *job, const char *const *arguments,
                     variables *environment);

/* The same in two steps, for a script call whose caller gives it its program. The script call is in the batch's pool.
 */
ScriptCall *script_call_new(struct core *core, ScriptCall__Kind kind, uint32_t sequence);
void script_call_submit(struct core *core, ScriptCall *script_call, variables *environment);

/* How many that have this user's rights have yet to end. */
unsigned script_calls_of_user(const struct core *core, uint32_t uid);

/* Forgets one that has ended. Gives its kind, and its job if that is still here; else NULL. */
struct job *script_call_finish(struct core *core, uint64_t number, ScriptCall__Kind *kind);
